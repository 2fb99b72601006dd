#include "reverie/policy.h"

#include <algorithm>

#include "core/errors.h"
#include "deploy/pilot.h"

namespace reverie {

Policy::Policy(const Path& file, std::optional<Mode> mode)
    : pilot_(std::make_unique<deploy::Pilot>(deploy::Pilot::load(file, mode))) {}

Policy::Policy(const Policy& other) : pilot_(std::make_unique<deploy::Pilot>(*other.pilot_)) {}

Policy& Policy::operator=(const Policy& other) {
  if (this != &other) *pilot_ = *other.pilot_;
  return *this;
}

Policy::~Policy() = default;

void Policy::reset(std::optional<uint64_t> seed) { pilot_->reset(seed); }

Arrays Policy::act(const Arrays& observation) { return pilot_->act(observation); }

Array Policy::act(const Array& observation) {
  const Layouts& layouts = pilot_->layouts();
  const auto is_read = [](const auto& entry) { return entry.second.reading != "ignore"; };
  if (std::ranges::count_if(layouts.observation, is_read) > 1 || layouts.action.size() > 1)
    throw InputError("this policy's spaces have several parts; give it Arrays");
  return std::move(
      act(Arrays{{std::ranges::find_if(layouts.observation, is_read)->first, observation}})
          .begin()
          ->second);
}

std::vector<float> Policy::state() const {
  return {pilot_->state().begin(), pilot_->state().end()};
}

void Policy::set_state(std::span<const float> state) { pilot_->set_state(state); }

}  // namespace reverie
