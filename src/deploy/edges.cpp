#include "deploy/edges.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "spaces/fields.h"

namespace reverie::deploy {
namespace {

constexpr double kLargestExact = 1 << 24;  // float32 holds all integers up to this.

using NamedValues = std::map<std::string, Value>;

void check_leaf(const std::string& key, const GymLeaf& leaf) {
  check_size(leaf.shape);
  if (leaf.low.empty() || leaf.high.empty()) throw InputError("'{}' has no bounds", excerpt(key));
  const auto is_exact = [](double bound) { return std::abs(bound) <= kLargestExact; };
  const bool has_classes =
      leaf.reading.empty() ? leaf.kind != GymLeaf::Kind::kBox : leaf.reading == "one-hot";
  if (has_classes &&
      !(std::ranges::all_of(leaf.low, is_exact) && std::ranges::all_of(leaf.high, is_exact))) {
    throw InputError("the discrete values of '{}' go beyond ±{}", excerpt(key), kLargestExact);
  }
}

Value value_for(const NamedValues& values, const std::string& key) {
  if (!values.contains(key))
    throw InputError("'{}' is not in both the environment's spaces and the agent's", excerpt(key));
  return values.at(key);
}

/// Returns the bounds as float32, rounded inwards to stay within the leaf's float64 bounds.
std::pair<Value, Value> bounds_of(Graph& graph, const Field& field, const GymLeaf& leaf) {
  std::vector<double> low(field.low.begin(), field.low.end());
  std::vector<double> high(field.high.begin(), field.high.end());
  for (size_t i = 0; i < std::min(low.size(), high.size()); ++i) {
    if (low[i] < leaf.least(i)) low[i] = std::nextafter(field.low[i], INFINITY);
    if (high[i] > leaf.most(i)) high[i] = std::nextafter(field.high[i], -INFINITY);
  }
  return {graph.constant(Array::floats(low)), graph.constant(Array::floats(high))};
}

/// Splits an action into its fields: a discrete value's index, or the continuous values.
NamedValues fields_in(Value action, const Space& space) {
  NamedValues fields;
  int64_t first = 0;
  for (const bool discrete : {true, false}) {
    for (const auto& [key, field] : space) {
      if (field.is_discrete() != discrete) continue;
      const Value part = slice(action, first, field.width());
      fields.emplace(key, discrete ? argmax(part) : part);
      first += field.width();
    }
  }
  return fields;
}

}  // namespace

Value symlog(Value x) { return apply(Op::kSign, x) * apply(Op::kLog, apply(Op::kAbs, x) + 1.0); }

Seen read_observation(Graph& graph, const PolicySpec& spec, Layers& layers) {
  NamedValues fields;
  for (const auto& [key, leaf] : spec.layouts.observation) {
    if (leaf.reading == "ignore") continue;
    check_leaf(key, leaf);
    const Value input = graph.input(name_under(kObservation, key), DType::kFloat32, leaf.shape);
    for (const auto& [name, field, order] : fields_of(key, leaf)) {
      graph.inputs.back().dtype = field.dtype;
      const Value x = order.empty() ? input : take(input, order);
      fields.emplace(name, field.is_discrete() ? x - leaf.least(order[0]) : x);
    }
  }

  Seen seen;
  for (const auto& [key, field] : spec.spaces.observation) {
    const Value x = value_for(fields, key);
    if (field.is_image()) {
      if (field.low.size() != field.high.size())
        throw InputError("'{}' has only one of its two bounds", excerpt(key));
      const auto [black, range] = spec.scaling.range_of(field);
      Value image = (reshape(x, field.shape) - double{black}) / double{range};
      if (const std::string peak = "observation.peak." + key; layers.has(peak))
        image = clamp(image / layers[peak], -1.0, 1.0);
      seen.images.push_back(spec.scaling.squashes(field) ? symlog(image) : image);
    } else {
      seen.vector.push_back(field.is_discrete() ? one_hot(x, field.classes) : x);
      if (field.is_mask()) seen.mask = x;
    }
  }
  return seen;
}

void write_action(Graph& graph, const PolicySpec& spec, Value action) {
  const NamedValues fields = fields_in(action, spec.spaces.action);
  for (const auto& [key, leaf] : spec.layouts.action) {
    check_leaf(key, leaf);
    std::vector<Value> parts;
    for (const auto& [name, declared, order] : fields_of(key, leaf)) {
      Value x = value_for(fields, name);
      if (declared.is_discrete()) {
        x = x + leaf.least(order[0]);
      } else if (spec.normalized_actions) {
        const auto [low, high] = bounds_of(graph, spec.spaces.action.at(name), leaf);
        x = clamp((x + 1.0) * 0.5 * (high - low) + low, low, high);
      }
      parts.push_back(x);
    }
    const bool is_whole = leaf.dtype != DType::kFloat32 && leaf.dtype != DType::kFloat64;
    const Value whole = reshape(join(parts), leaf.shape);
    graph.output(name_under(kAction, key), is_whole ? DType::kInt64 : DType::kFloat32,
                 is_whole ? apply(Op::kRound, whole) : whole);
  }
}

}  // namespace reverie::deploy
