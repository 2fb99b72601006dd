#include "deploy/runtime.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>

#include "base/errors.h"
#include "base/rows.h"
#include "deploy/acting_graph.h"
#include "spaces/fields.h"

namespace reverie::deploy {
namespace {

[[noreturn]] void refuse_keys(const std::string& fault, const GymSpaces& layouts) {
  const GymSpace read = without_ignored(layouts).observation;
  throw InputError("the observation {}; expected {}", fault,
                   fmt::join(std::views::keys(read), ", "));
}

/// Copies a leaf's values to its input. `dtype` is what the networks read them as.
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

PolicyRuntime::PolicyRuntime(const PolicySpec& spec)
    : layouts_(std::make_shared<GymSpaces>(spec.layouts)),
      runner_(std::make_shared<Graph>(acting_graph(spec))),
      start_(spec.weights.at(kStartState)) {
  reset(std::nullopt);
}

PolicyRuntime PolicyRuntime::load(const Path& file, std::optional<Mode> mode) {
  PolicySpec spec = read_policy(file);
  spec.mode = mode.value_or(spec.mode);
  return within(file.string() + " is damaged", [&] { return PolicyRuntime(spec); });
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

Arrays PolicyRuntime::act(const Arrays& observation) {
  for (const auto& [key, array] : observation) {
    if (!layouts_->observation.contains(key))
      refuse_keys(fmt::format("has the key '{}'", excerpt(key)), *layouts_);
  }
  const Graph& graph = runner_.graph();
  for (auto port = graph.inputs.begin(); const auto& [key, leaf] : layouts_->observation) {
    if (leaf.reading == "ignore") continue;
    if (!observation.contains(key)) refuse_keys(fmt::format("has no '{}'", key), *layouts_);
    read(key, leaf, port->dtype, observation.at(key), runner_.input(*port));
    ++port;
  }

  runner_.run(generator_.rng);
  if (!std::ranges::all_of(
          graph.outputs, [&](const Port& port) { return all_finite(runner_.values(port.node)); })) {
    throw InputError("the observation is too large: the policy's numbers overflow");
  }
  set_state(runner_.values(graph.outputs.back().node));

  Arrays action;
  for (auto port = graph.outputs.begin(); const auto& [key, leaf] : layouts_->action) {
    Array values(DType::kFloat32, leaf.shape);
    std::ranges::copy(runner_.values(port++->node), values.values<float>().begin());
    action[key] = cast(std::move(values), leaf.dtype);
  }
  return action;
}

}  // namespace reverie::deploy
