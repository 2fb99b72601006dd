// What dreamer/policy.cpp and cloning/network.cpp compute, for one environment and without
// libtorch.
#include "deploy/acting.h"

#include <set>

#include "core/errors.h"
#include "deploy/edges.h"
#include "deploy/runner.h"

namespace reverie::deploy {
namespace {

constexpr double kUnimix = 0.01;
constexpr double kIllegal = 1e9;  // Taken from an illegal choice's logit.
constexpr double kLeastDeviation = 0.1;
constexpr double kLargestLogDeviation = 20;
constexpr int64_t kHalvings = 4;

/// A checkpoint's layers, by name.
class Layers {
 public:
  Layers(Graph& graph, const Arrays& weights) : graph_(graph), weights_(weights) {}

  bool has(const std::string& name) const { return weights_.contains(name); }
  const std::set<std::string>& used() const { return used_; }

  Value operator[](const std::string& name) { return graph_.constant(stored(name)); }

  Value linear(const std::string& name, Value x) {
    return product(x, (*this)[name + ".weight"]) + (*this)[name + ".bias"];
  }

  Value block(const std::string& name, Value x) {
    return norm(name, product(x, (*this)[name + ".weight"]));
  }

  Value mlp(const std::string& name, Value x) {
    for (int i = 0; i == 0 || has(block_name(name, i) + ".weight"); ++i)
      x = block(block_name(name, i), x);
    return x;
  }

  Value head(const std::string& name, Value x) { return linear(name + ".out", mlp(name, x)); }

  Value gru(const std::string& name, Value h, Value x) {
    return gru_gate(product(join({h, x}), (*this)[name + ".weight"]), (*this)[name + ".norm.gain"],
                    (*this)[name + ".norm.shift"], h);
  }

  /// `others`, then each image's embedding.
  Value embed(const std::string& name, std::vector<Value> others,
              const std::vector<Value>& images) {
    for (size_t i = 0; i < images.size(); ++i) {
      Value x = images[i] - 0.5;
      for (int j = 0; j < kHalvings; ++j) {
        const std::string layer = block_name(fmt::format("{}.{}", name, i), j);
        const Array& kernel = stored(layer + ".kernel");
        if (kernel.shape().size() != 4) throw InputError("'{}.kernel' needs four axes", layer);
        x = norm(layer, convolve(x, graph_.constant(transposed(kernel, {1, 2, 3, 0})),
                                 1 << (kHalvings - j)));
      }
      others.push_back(x);
    }
    return join(others);
  }

 private:
  static std::string block_name(const std::string& name, int i) {
    return fmt::format("{}.blocks.{}", name, i);
  }

  Value norm(const std::string& name, Value x) {
    return norm_silu(x, (*this)[name + ".norm.gain"], (*this)[name + ".norm.shift"]);
  }

  const Array& stored(const std::string& name) {
    if (!has(name)) throw InputError("'{}' is missing", name);
    const Array& array = weights_.at(name);
    if (array.dtype() != DType::kFloat32 || !fault_in(array, {}).empty())
      throw InputError("'{}' does not hold finite float32 numbers", name);
    used_.insert(name);
    return array;
  }

  Graph& graph_;
  const Arrays& weights_;
  std::set<std::string> used_;
};

class Builder {
 public:
  explicit Builder(const Blueprint& blueprint)
      : blueprint_(blueprint), layers_(graph, blueprint.weights) {
    for (const auto& [key, field] : blueprint.spaces.action) {
      if (field.is_discrete()) classes_.push_back(field.classes);
      (field.is_discrete() ? choices_ : values_) += field.width();
    }
  }

  void add_step() {
    Seen seen = read_observation(graph, blueprint_);
    if (!seen.vector.empty()) seen.vector = {scaled(join(seen.vector))};
    const Value start = layers_[kStartState];
    const Value given = graph.input("state", DType::kFloat32, start.shape());
    const Value state = select(graph.input("is_first", DType::kBool, {}), start, given);
    const auto [action, next] =
        blueprint_.is_dreamer ? dreamer_step(seen, state) : std::pair(cloned_action(seen), state);
    write_action(graph, blueprint_, action);
    graph.output("next_state", DType::kFloat32, next);
  }

  /// The learned h, the prior's most likely z there, and no action.
  Value start_state() {
    const Value nothing =
        graph.constant(Array(DType::kFloat32, {blueprint_.is_dreamer ? choices_ + values_ : 1}));
    if (!blueprint_.is_dreamer) return nothing;  // Some runtimes take no empty tensor.
    const Value h = tanh(layers_["world_model.dynamics.initial_h"]);
    return join(
        {h, latent(layers_.head("world_model.dynamics.prior", h), /*samples=*/false), nothing});
  }

  const std::set<std::string>& used() const { return layers_.used(); }

  Graph graph;

 private:
  Value scaled(Value vector) {
    if (layers_.has("observation.mean"))
      vector = (vector - layers_["observation.mean"]) / layers_["observation.deviation"];
    return blueprint_.scaling.squashes({}) ? symlog(vector) : vector;
  }

  /// The action and the next state. A state is h, the one-hot z, and the last action.
  std::pair<Value, Value> dreamer_step(const Seen& seen, Value state) {
    const std::string world = "world_model.";
    const int64_t units = layers_[world + "dynamics.gru.norm.gain"].size() / 3;
    const Value input =
        layers_.block(world + "dynamics.input", slice(state, units, state.size() - units));
    const Value h = layers_.gru(world + "dynamics.gru", slice(state, 0, units), input);

    std::vector<Value> embeddings = seen.vector;
    for (Value& vector : embeddings) vector = layers_.mlp(world + "encoder.vector", vector);
    const Value embedding = layers_.embed(world + "encoder.images", embeddings, seen.images);
    const Value z = latent(layers_.head(world + "dynamics.posterior", join({embedding, h})),
                           blueprint_.mode != Mode::kDeterministic);

    const Value features = join({h, z});
    const Value output = layers_.head("actor.main", features);
    std::vector<Value> parts = choose(output, seen.mask, kUnimix);
    if (values_ > 0) parts.push_back(tanh(slice(output, choices_, values_)));
    if (values_ > 0 && explores()) {
      const Value spread = apply(Op::kSigmoid, layers_.head("actor.spread", features) + 2.0);
      parts.back() =
          parts.back() + (spread * (1 - kLeastDeviation) + kLeastDeviation) * normal_like(spread);
    }
    const Value action = join(parts);
    const Value next =
        join({features, blueprint_.bounds_actions ? clamp(action, -1.0, 1.0) : action});
    return {action, reshape(next, state.shape())};
  }

  Value cloned_action(const Seen& seen) {
    Value x = layers_.embed("images", seen.vector, seen.images);
    for (int i = 0; layers_.has(fmt::format("hidden.{}.weight", i)); ++i) {
      x = apply(blueprint_.uses_relu ? Op::kRelu : Op::kTanh,
                layers_.linear(fmt::format("hidden.{}", i), x));
    }
    const Value output = layers_.linear("policy", x);
    std::vector<Value> parts = choose(output, seen.mask, /*unimix=*/0);
    if (values_ > 0) parts.push_back(slice(output, choices_, values_));
    if (values_ > 0 && explores()) {
      const Value spread = clamp(slice(output, choices_ + values_, values_), -kLargestLogDeviation,
                                 kLargestLogDeviation);
      parts.back() = parts.back() + apply(Op::kExp, spread) * normal_like(spread);
    }
    return join(parts);
  }

  Value latent(Value logits, bool samples) const {
    const int64_t classes = logits.size() / std::max<int64_t>(1, blueprint_.categoricals);
    logits = reshape(logits, {blueprint_.categoricals, classes});
    if (!samples) return one_hot(argmax(logits), classes);
    return one_hot(draw(softmax(logits) * (1 - kUnimix) + kUnimix / static_cast<double>(classes)),
                   classes);
  }

  /// Each discrete field of the action, one-hot. A mask that allows nothing allows everything.
  std::vector<Value> choose(Value output, const std::optional<Value>& mask, double unimix) const {
    std::vector<Value> chosen;
    for (int64_t first = 0; const int64_t count : classes_) {
      Value logits = slice(output, first, count);
      std::optional<Value> penalty;
      if (mask) {
        const Value legal = slice(*mask, first, count);
        penalty = (legal - peak(legal)) * kIllegal;
        logits = logits + *penalty;
      }
      const auto probs = [&] {
        return softmax(logits) * (1 - unimix) + softmax(penalty ? *penalty : logits * 0.0) * unimix;
      };
      chosen.push_back(one_hot(explores() ? draw(probs()) : argmax(logits), count));
      first += count;
    }
    return chosen;
  }

  bool explores() const { return blueprint_.mode == Mode::kExplore; }

  const Blueprint& blueprint_;
  Layers layers_;
  Shape classes_;  // Of each discrete field of the action.
  int64_t choices_ = 0;
  int64_t values_ = 0;
};

Array start_state_of(const Blueprint& blueprint) {
  Builder builder(blueprint);
  const size_t node = builder.start_state().node;
  Runner runner(std::make_shared<Graph>(std::move(builder.graph)));
  Rng unused;
  runner.run(unused);
  return Array::floats({runner.values(node).begin(), runner.values(node).end()});
}

}  // namespace

Graph acting_graph(const Blueprint& blueprint) {
  Builder builder(blueprint);
  builder.add_step();
  return std::move(builder.graph);
}

void keep_acting_weights(Blueprint& blueprint) {
  blueprint.weights[kStartState] = start_state_of(blueprint);
  const Mode mode = std::exchange(blueprint.mode, Mode::kExplore);  // Which needs the most.
  Builder builder(blueprint);
  builder.add_step();
  std::erase_if(blueprint.weights,
                [&](const auto& entry) { return !builder.used().contains(entry.first); });
  blueprint.mode = mode;
}

}  // namespace reverie::deploy
