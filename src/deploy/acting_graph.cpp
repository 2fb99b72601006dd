// Builds a graph of what agents/dreamer/policy.cpp and agents/cloning/policy.cpp compute, for one
// environment and without libtorch.
#include "deploy/acting_graph.h"

#include "base/errors.h"
#include "deploy/edges.h"
#include "deploy/layers.h"
#include "deploy/runner.h"
#include "spaces/action_units.h"

namespace reverie::deploy {
namespace {

constexpr double kMemoryScale = 0.04;
constexpr double kUnimix = 0.01;
constexpr double kIllegal = 1e9;  // Subtracted from a masked choice's logit.
constexpr double kLeastDeviation = 0.1;

class Builder {
 public:
  explicit Builder(const PolicySpec& spec, bool with_probabilities = false)
      : spec_(spec),
        layers_(graph, spec.weights, spec.pools),
        with_probabilities_(with_probabilities) {
    for (const auto& [key, field] : spec.spaces.action)
      (field.is_discrete() ? choices_ : values_) += field.width();
  }

  void add_step() {
    Seen seen = read_observation(graph, spec_, layers_);
    if (!seen.vector.empty()) seen.vector.assign(1, scaled(join(seen.vector)));
    const Value start = layers_[kStartState];
    const Value given = graph.input("state", DType::kFloat32, start.shape());
    const Value state = select(graph.input("is_first", DType::kBool, {}), start, given);
    const auto [action, next] =
        spec_.has_world_model ? dreamer_step(seen, state) : cloned_step(seen, state);
    write_action(graph, spec_, action);
    graph.output("next_state", DType::kFloat32, next);
  }

  /// Returns the initial state: the learned h and the prior's most likely z for it, or zeros if the
  /// model has no learned h. The previous action is zero.
  Value start_state() {
    if (!spec_.has_world_model) {  // Some runtimes reject empty tensors.
      const int64_t width = std::max<int64_t>(1, memory_units() + queue_width());
      return graph.constant(Array(DType::kFloat32, {width}));
    }
    const Value nothing = graph.constant(Array(DType::kFloat32, {choices_ + values_}));
    if (has_block_gru()) {
      const int64_t latents = layers_["world_model.dynamics.posterior.out.bias"].size();
      return graph.constant(Array(DType::kFloat32, {recurrent_units() + latents + nothing.size()}));
    }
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
    if (!spec_.scaling.squashes({})) return vector;
    if (!spec_.scaling.spares_classes) return symlog(vector);
    std::vector<Value> fields;
    for (int64_t first = 0; const auto& [key, field] : spec_.spaces.observation) {
      if (field.is_image()) continue;
      const Value values = slice(vector, first, field.width());
      fields.push_back(field.is_discrete() ? values : symlog(values));
      first += field.width();
    }
    return join(fields);
  }

  bool has_block_gru() const { return layers_.has("world_model.dynamics.gru.gates"); }

  int64_t recurrent_units() {
    return layers_["world_model.dynamics.gru.norm.gain"].size() / (has_block_gru() ? 1 : 3);
  }

  Value next_h(Value state) {
    const std::string core = "world_model.dynamics.";
    const int64_t units = recurrent_units();
    const Value h = slice(state, 0, units);
    if (!has_block_gru()) {
      const Value input = layers_.block(core + "input", slice(state, units, state.size() - units));
      return layers_.gru(core + "gru", h, input);
    }
    const int64_t actions = choices_ + values_;
    const Value z = slice(state, units, state.size() - units - actions);
    const Value action = slice(state, state.size() - actions, actions);
    return layers_.block_gru(
        core + "gru", h,
        join({layers_.block(core + "from_h", h), layers_.block(core + "from_z", z),
              layers_.block(core + "from_action", action)}));
  }

  /// Returns the action and the next state. A state is h, the one-hot z, and the last action.
  std::pair<Value, Value> dreamer_step(const Seen& seen, Value state) {
    const std::string world = "world_model.";
    const Value h = next_h(state);
    std::vector<Value> embeddings = seen.vector;
    for (Value& vector : embeddings) vector = layers_.mlp(world + "encoder.vector", vector);
    const Value embedding = layers_.embed(world + "encoder.images", embeddings, seen.images);
    const Value z = latent(layers_.head(world + "dynamics.posterior", join({embedding, h})),
                           spec_.mode != Mode::kDeterministic);

    const Value features = join({h, z});
    const Value trunk =
        layers_.mlp("actor.main", spec_.dreams ? features : direct_features(seen, h, z));
    const Value output = layers_.linear("actor.main.out", trunk);
    std::vector<Value> parts = choose(output, seen.mask, spec_.actor_unimix ? kUnimix : 0);
    if (values_ > 0) parts.push_back(tanh(slice(output, choices_, values_)));
    if (values_ > 0 && explores()) {
      const bool has_own = layers_.has("actor.spread.blocks.0.weight");
      const Value hidden = has_own ? layers_.mlp("actor.spread", features) : trunk;
      const Value spread = sigmoid(layers_.linear("actor.spread.out", hidden) + 2.0);
      parts.back() =
          parts.back() + (spread * (1 - kLeastDeviation) + kLeastDeviation) * normal_like(spread);
    }
    const Value action = join(parts);
    const Value next = join({features, spec_.bounds_actions ? clamp(action, -1.0, 1.0) : action});
    return {action, reshape(next, state.shape())};
  }

  static Value direct_features(const Seen& seen, Value h, Value z) {
    std::vector<Value> features =
        seen.images.empty() ? std::vector{h * kMemoryScale} : std::vector{h, z};
    features.insert(features.end(), seen.vector.begin(), seen.vector.end());
    return join(features);
  }

  int64_t memory_units() {
    return layers_.has("memory.gru.norm.gain") ? layers_["memory.gru.norm.gain"].size() / 3 : 0;
  }

  /// Returns the size of a flow policy's queue: the chunk's remaining actions, plus their count.
  int64_t queue_width() {
    const int64_t later = has_flow() ? layers_["flow.out.bias"].size() - values_ : 0;
    return later > 0 ? later + 1 : 0;
  }

  bool has_flow() const { return layers_.has("flow.out.bias"); }

  /// Returns the action and the next state. A state is the GRU's memory and the action queue, if
  /// the policy has them.
  std::pair<Value, Value> cloned_step(const Seen& seen, Value state) {
    std::vector<Value> next;
    Value features = layers_.embed("images", seen.vector, seen.images);
    if (memory_units() > 0) {
      const Value input = tanh(layers_.linear("memory.input", features));
      next.push_back(layers_.gru("memory.gru", slice(state, 0, memory_units()), input));
      features = join({features, next[0]});
    }

    std::vector<Value> parts;
    if (!has_flow() || choices_ > 0) {
      const Value output = layers_.linear("policy", perceptron("hidden", features));
      parts = choose(output, seen.mask, /*unimix=*/0);
      if (values_ > 0 && !has_flow()) parts.push_back(gaussian(output));
    }
    if (has_flow()) {
      Value chunk = flow(parts.empty() ? features : join({features, join(parts)}));
      if (queue_width() > 0) {
        const int64_t later = queue_width() - 1;
        const Value queue = slice(state, memory_units(), later);
        const Value queued = slice(state, memory_units() + later, 1);
        chunk = select(queued, join({queue, slice(chunk, later, values_) * 0.0}), chunk);
        const int64_t count = later / values_;
        next.push_back(slice(chunk, values_, later));
        next.push_back(select(queued, queued - 1.0, queued + static_cast<double>(count)));
      }
      parts.push_back(slice(chunk, 0, values_));
    }
    return {join(parts), next.empty() ? state : reshape(join(next), state.shape())};
  }

  Value perceptron(const std::string& name, Value x) {
    for (int i = 0; layers_.has(fmt::format("{}.{}.weight", name, i)); ++i) {
      x = apply(spec_.uses_relu ? Op::kRelu : Op::kTanh,
                layers_.linear(fmt::format("{}.{}", name, i), x));
    }
    return x;
  }

  Value gaussian(Value output) const {
    const Value mean = slice(output, choices_, values_);
    if (!explores()) return mean;
    const Value spread =
        clamp(slice(output, choices_ + values_, values_), kLeastLogDeviation, kLargestLogDeviation);
    return mean + apply(Op::kExp, spread) * normal_like(spread);
  }

  Value flow(Value features) {
    const Value zero = slice(features, 0, 1) * 0.0;  // A constant would lack the batch axis.
    Value x = take(zero, Shape(layers_["flow.out.bias"].size(), 0));
    if (explores()) x = normal_like(x);
    for (int pass = 0; pass < kFlowPasses; ++pass) {
      const Value time = zero + pass / double{kFlowPasses};
      const Value hidden = perceptron("flow.hidden", join({features, x, time}));
      x = x + layers_.linear("flow.out", hidden) / double{kFlowPasses};
    }
    return x * layers_["flow.deviation"] + layers_["flow.mean"];
  }

  Value latent(Value logits, bool samples) const {
    const int64_t classes = logits.size() / std::max<int64_t>(1, spec_.categoricals);
    logits = reshape(logits, {spec_.categoricals, classes});
    if (!samples) return one_hot(argmax(logits), classes);
    return one_hot(draw(softmax(logits) * (1 - kUnimix) + kUnimix / static_cast<double>(classes)),
                   classes);
  }

  /// Returns each discrete field of the action, one-hot. A mask that allows nothing is ignored.
  std::vector<Value> choose(Value output, const std::optional<Value>& mask, double unimix) {
    std::vector<Value> chosen;
    for (int64_t first = 0; const auto& [key, field] : spec_.spaces.action) {
      if (!field.is_discrete()) continue;
      Value logits = slice(output, first, field.classes);
      std::optional<Value> penalty;
      if (mask) {
        const Value legal = slice(*mask, first, field.classes);
        penalty = (legal - peak(legal)) * kIllegal;
        logits = logits + *penalty;
      }
      const auto probs = [&] {
        return softmax(logits) * (1 - unimix) + softmax(penalty ? *penalty : logits * 0.0) * unimix;
      };
      if (with_probabilities_)
        graph.probabilities.push_back(
            {.name = key, .dtype = DType::kFloat32, .node = probs().node});
      chosen.push_back(one_hot(explores() ? draw(probs()) : argmax(logits), field.classes));
      first += field.classes;
    }
    return chosen;
  }

  bool explores() const { return spec_.mode == Mode::kExplore; }

  const PolicySpec& spec_;
  Layers layers_;
  bool with_probabilities_;
  int64_t choices_ = 0;
  int64_t values_ = 0;
};

Array start_state_of(const PolicySpec& spec) {
  Builder builder(spec);
  const size_t node = builder.start_state().node;
  Runner runner(std::make_shared<Graph>(std::move(builder.graph)));
  Rng unused;
  runner.run(unused);
  return Array::floats({runner.values(node).begin(), runner.values(node).end()});
}

}  // namespace

Graph acting_graph(const PolicySpec& spec, bool with_probabilities) {
  Builder builder(spec, with_probabilities);
  builder.add_step();
  return std::move(builder.graph);
}

void keep_acting_weights(PolicySpec& spec) {
  spec.weights[kStartState] = start_state_of(spec);
  const Mode mode = std::exchange(spec.mode, Mode::kExplore);  // Uses the most weights.
  Builder builder(spec);
  builder.add_step();
  std::erase_if(spec.weights,
                [&](const auto& entry) { return !builder.used().contains(entry.first); });
  spec.mode = mode;
}

}  // namespace reverie::deploy
