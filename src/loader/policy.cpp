#include "reverie/policy.h"

#include <algorithm>

#include "base/errors.h"
#include "deploy/runtime.h"

namespace reverie {

Policy::Policy(const Path& file, std::optional<Mode> mode)
    : runtime_(std::make_unique<deploy::PolicyRuntime>(deploy::PolicyRuntime::load(file, mode))) {}

Policy::Policy(const Policy& other)
    : runtime_(std::make_unique<deploy::PolicyRuntime>(*other.runtime_)) {}

Policy& Policy::operator=(const Policy& other) {
  if (this != &other) *runtime_ = *other.runtime_;
  return *this;
}

Policy::~Policy() = default;

void Policy::reset(std::optional<uint64_t> seed) { runtime_->reset(seed); }

Arrays Policy::act(const Arrays& observation, const Arrays& executed) {
  return runtime_->act(observation, executed);
}

Arrays Policy::probabilities() const { return runtime_->probabilities(); }

Array Policy::act(const Array& observation) {
  const GymSpaces& layouts = runtime_->layouts();
  const auto is_read = [](const auto& entry) { return entry.second.reading != "ignore"; };
  if (std::ranges::count_if(layouts.observation, is_read) > 1 || layouts.action.size() > 1)
    throw InputError("this policy's spaces have several parts; give it Arrays");
  return std::move(
      act(Arrays{{std::ranges::find_if(layouts.observation, is_read)->first, observation}})
          .begin()
          ->second);
}

std::vector<float> Policy::state() const {
  return {runtime_->state().begin(), runtime_->state().end()};
}

void Policy::set_state(std::span<const float> state) { runtime_->set_state(state); }

}  // namespace reverie
