#include "env/checked.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/errors.h"

namespace reverie {
namespace {

bool is_discrete(const Field& field) {
  return field.is_discrete() && field == Field::discrete(field.classes);
}

bool has_bounds(const Field& field, int64_t count) {
  return std::ssize(field.low) == count &&
         std::ranges::equal(field.low, field.high, [](float low, float high) {
           return low <= high && std::isfinite(high - low);
         });
}

bool is_observable(const Field& field) {
  if (field.classes != 0) return is_discrete(field);
  if (std::ranges::any_of(field.shape, [](int64_t side) { return side < 1; })) return false;
  if (!field.is_image())
    return field.shape.size() == 1 && (field.dtype == DType::kFloat32 || field.is_mask());
  return (field.dtype == DType::kUint8 || field.dtype == DType::kFloat32) &&
         (has_bounds(field, 0) || (has_bounds(field, 1) && field.low != field.high));
}

bool is_playable(const Field& field) {
  return is_discrete(field) ||
         (!field.low.empty() && field == Field::bounded(field.low, field.high) &&
          has_bounds(field, field.width()));
}

void check_spaces(const Spaces& spaces) {
  if (spaces.observation.empty() || spaces.action.empty())
    throw InputError("the Env needs both an observation and an action");
  int64_t choices = 0;
  for (const auto& [key, field] : spaces.action) {
    choices += field.classes;
    if (is_playable(field)) continue;
    throw InputError(
        "the action '{}' must be Field::discrete, or Field::bounded with as many finite lows as "
        "highs",
        key);
  }
  for (const auto& [key, field] : spaces.observation) {
    if (!is_observable(field)) {
      throw InputError(
          "the observation '{}' must be Field::discrete, vector or image, or a bool vector for a "
          "mask, with sizes above 0",
          key);
    }
    if (field.is_mask() && field.width() != std::exchange(choices, 0)) {
      throw InputError(
          "the mask '{}' must be the only one, with an entry for each discrete choice of the "
          "action",
          key);
    }
  }
}

void check_value(std::string_view what, const Arrays& value, const Space& space) {
  if (!std::ranges::equal(std::views::keys(value), std::views::keys(space))) {
    throw InputError("the {} has the keys {}, but its space has {}", what, std::views::keys(value),
                     std::views::keys(space));
  }
  for (const auto& [key, field] : space) {
    const Array& array = value.at(key);
    if (array.dtype() != field.dtype || array.shape() != field.shape) {
      throw InputError("'{}' is {} {}, but its field is {} {}", key, name_of(array.dtype()),
                       array.shape(), name_of(field.dtype), field.shape);
    }
    if (const std::string fault = fault_in(array, field); !fault.empty())
      throw InputError("'{}' {}", key, fault);
  }
}

}  // namespace

CheckedEnv::CheckedEnv(std::unique_ptr<Env> env, std::optional<int64_t> time_limit)
    : env_(std::move(env)), time_limit_(time_limit) {
  if (!env_) throw InputError("the function that makes the Env gave a null pointer");
  spaces_ = env_->spaces();
  check_spaces(spaces_);
}

Arrays CheckedEnv::reset(std::optional<uint64_t> seed) try {
  ++episodes_;
  steps_ = 0;
  Arrays observation = env_->reset(seed);
  check_value("observation", observation, spaces_.observation);
  return observation;
} catch (const std::exception& error) {
  fail(error);
}

Step CheckedEnv::step(const Arrays& action) try {
  ++steps_;
  Step step = env_->step(action);
  check_value("observation", step.observation, spaces_.observation);
  if (!step.executed_action.empty())
    check_value("executed action", step.executed_action, spaces_.action);
  if (!std::isfinite(static_cast<float>(step.reward)))
    throw InputError("the reward is {}", step.reward);
  step.truncated = step.truncated || steps_ == time_limit_;
  Scalars info;  // Prefixed, so that a key cannot replace a built-in metric.
  for (const auto& [name, value] : step.info) info["info/" + name] = value;
  step.info = std::move(info);
  return step;
} catch (const std::exception& error) {
  fail(error);
}

void CheckedEnv::fail(const std::exception& error) const {
  throw std::runtime_error(
      fmt::format("the Env, at step {} of episode {}: {}", steps_, episodes_, error.what()));
}

}  // namespace reverie
