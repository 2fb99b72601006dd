#include "deploy/runtime.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>
#include <utility>

#include "base/errors.h"
#include "base/rows.h"
#include "deploy/acting_graph.h"
#include "spaces/action_units.h"
#include "spaces/fields.h"

namespace reverie::deploy {
namespace {

[[noreturn]] void refuse_keys(const std::string& fault, const GymSpaces& layouts) {
  const GymSpace read = without_ignored(layouts).observation;
  throw InputError("the observation {}; expected {}", fault,
                   fmt::join(std::views::keys(read), ", "));
}

/// Checks a leaf's values and copies them to `input`. `dtype` is the type that the networks expect.
void read(const std::string& key, const GymLeaf& leaf, DType dtype, const Array& array,
          std::span<float> input) {
  if (array.shape() != leaf.shape)
    throw InputError("'{}' has shape {}; expected {}", key, array.shape(), leaf.shape);
  with_values(array, [&](auto values) {
    for (size_t i = 0; i < values.size(); ++i) {
      const auto value = static_cast<double>(values[i]);
      input[i] =
          static_cast<float>(dtype == DType::kBool && std::isfinite(value) ? value != 0 : value);
      if (!std::isfinite(input[i]))
        throw InputError("'{}' holds {}; expected finite numbers", key, value);
      if (dtype != DType::kInt64 && dtype != DType::kUint8) continue;
      const auto [least, most] =
          dtype == DType::kUint8 ? std::pair(0.0, 255.0) : std::pair(leaf.least(i), leaf.most(i));
      if (value >= least && value <= most &&
          value == static_cast<double>(static_cast<int64_t>(value)))
        continue;
      throw InputError("'{}' holds the {} {}; expected whole numbers from {} to {}", key,
                       name_of(array.dtype()), value, least, most);
    }
  });
}

bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
}

}  // namespace

PolicyRuntime::Generator::Generator()
    : rng(derive(std::random_device()(), std::random_device()())) {}

PolicyRuntime::PolicyRuntime(PolicySpec spec)
    : spec_(std::make_shared<PolicySpec>(std::move(spec))),
      runner_(std::make_shared<Graph>(acting_graph(*spec_, /*with_probabilities=*/true))),
      start_(spec_->weights.at(kStartState)) {
  reset(std::nullopt);
}

PolicyRuntime PolicyRuntime::load(const Path& file, std::optional<Mode> mode) {
  PolicySpec spec = read_policy(file);
  spec.mode = mode.value_or(spec.mode);
  return within(file.string() + " is damaged", [&] { return PolicyRuntime(std::move(spec)); });
}

void PolicyRuntime::reset(std::optional<uint64_t> seed) {
  if (seed) generator_.rng = Rng(*seed);
  set_state(start_.values<float>());
}

void PolicyRuntime::set_state(std::span<const float> state) {
  if (std::ssize(state) != start_.size() || !all_finite(state)) {
    throw InputError("the state has {} numbers; expected {}, all finite", state.size(),
                     start_.size());
  }
  std::ranges::copy(state, runner_.input(state_port()).begin());
}

/// Returns the state with `executed` as its last action. A Dreamer state ends with the last action:
/// the discrete values one-hot, then the continuous values.
std::vector<float> PolicyRuntime::state_after(const Arrays& executed) const {
  std::vector<float> next(state().begin(), state().end());
  Arrays leaves;
  for (const auto& [key, leaf] : layouts().action) {
    if (!executed.contains(key)) throw InputError("the executed action has no '{}'", key);
    Array& values = leaves[key] = Array(DType::kFloat32, stacked(1, leaf.shape));
    read(key, leaf, leaf.kind == GymLeaf::Kind::kBox ? DType::kFloat32 : DType::kInt64,
         executed.at(key), values.values<float>());
  }
  const ActionUnits units{.space = spec_->spaces.action, .normalized = spec_->normalized_actions};
  const Arrays action = units.to_agent(to_fields(layouts().action, leaves));
  std::vector<float> choices;
  std::vector<float> numbers;
  for (const auto& [key, field] : units.space) {
    for (int64_t i = 0; i < field.classes; ++i)
      choices.push_back(i == action.at(key).values<int64_t>()[0] ? 1 : 0);
    if (field.is_discrete()) continue;
    for (const float value : action.at(key).values<float>())
      numbers.push_back(spec_->bounds_actions ? std::clamp(value, -1.0F, 1.0F) : value);
  }
  std::ranges::copy_backward(choices, std::ranges::copy_backward(numbers, next.end()).out);
  return next;
}

Arrays PolicyRuntime::act(const Arrays& observation, const Arrays& executed) {
  const std::vector<float> before(state().begin(), state().end());
  try {
    if (!executed.empty() && spec_->has_world_model) set_state(state_after(executed));
    Arrays action = step(observation);
    for (const Port& port : runner_.graph().probabilities) {
      const std::span<const float> values = runner_.values(port.node);
      probabilities_[port.name] = Array::floats({values.begin(), values.end()});
    }
    return action;
  } catch (const InputError&) {
    set_state(before);
    throw;
  }
}

std::pair<Arrays, Array> PolicyRuntime::act_on_batch(const Arrays& observations,
                                                     const std::optional<Array>& states,
                                                     const std::optional<Array>& first) {
  if (observations.empty()) refuse_keys("is empty", layouts());
  const Shape& leading = observations.begin()->second.shape();
  const int64_t rows = leading.empty() ? 0 : leading[0];
  for (const auto& [key, array] : observations) {
    if (rows == 0 || array.shape().empty() || array.rows() != rows)
      throw InputError("'{}' has shape {}; expected a row for each copy", key, array.shape());
  }
  Array next(DType::kFloat32, {rows, start_.size()});
  if (states && states->shape() != next.shape())
    throw InputError("the states have shape {}; expected {}", states->shape(), next.shape());
  if (first && first->shape() != Shape{rows})
    throw InputError("is_first has shape {}; expected [{}]", first->shape(), rows);

  const std::vector<float> own(state().begin(), state().end());
  const auto row_of = [&](auto& array, int64_t row) {
    return array.template values<float>().subspan(row * start_.size(), start_.size());
  };
  std::vector<Arrays> actions;
  try {
    for (int64_t row = 0; row < rows; ++row) {
      const bool goes_on = states && !(first && first->values<bool>()[row]);
      set_state(goes_on ? row_of(*states, row) : row_of(std::as_const(start_), 0));
      actions.push_back(as_one_row(step(get_row(observations, row))));
      std::ranges::copy(state(), row_of(next, row).begin());
    }
  } catch (const InputError& error) {
    set_state(own);
    throw InputError("row {}: {}", actions.size(), error.what());
  }
  set_state(own);
  return {join_rows(actions), std::move(next)};
}

const Arrays& PolicyRuntime::probabilities() const {
  if (runner_.graph().probabilities.empty())
    throw InputError("this policy's actions are continuous, so no choice has a probability");
  if (probabilities_.empty()) throw InputError("the policy has not acted yet");
  return probabilities_;
}

Arrays PolicyRuntime::step(const Arrays& observation) {
  for (const auto& [key, array] : observation) {
    if (!layouts().observation.contains(key))
      refuse_keys(fmt::format("has the key '{}'", excerpt(key)), layouts());
  }
  const Graph& graph = runner_.graph();
  for (auto port = graph.inputs.begin(); const auto& [key, leaf] : layouts().observation) {
    if (leaf.reading == "ignore") continue;
    if (!observation.contains(key)) refuse_keys(fmt::format("has no '{}'", key), layouts());
    read(key, leaf, port->dtype, observation.at(key), runner_.input(*port));
    ++port;
  }

  runner_.run(generator_.rng);
  if (!std::ranges::all_of(
          graph.outputs, [&](const Port& port) { return all_finite(runner_.values(port.node)); })) {
    throw InputError("the observation is too large: the policy's outputs overflow");
  }
  set_state(runner_.values(graph.outputs.back().node));

  Arrays action;
  for (auto port = graph.outputs.begin(); const auto& [key, leaf] : layouts().action) {
    Array values(DType::kFloat32, leaf.shape);
    std::ranges::copy(runner_.values(port++->node), values.values<float>().begin());
    action[key] = cast(std::move(values), leaf.dtype);
  }
  return action;
}

}  // namespace reverie::deploy
