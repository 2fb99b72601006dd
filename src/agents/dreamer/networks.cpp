#include "agents/dreamer/networks.h"

#include <cmath>

namespace reverie::dreamer {
namespace {

constexpr int64_t kLeastUnits = 128;
constexpr double kFirstTemperature = 0.01;
/// Scales h in `direct_features`. If the vector observations are the full state, h is only noise.
/// So h starts with little influence, and its weights grow only if it keeps helping. Changing this
/// number invalidates stored weights.
constexpr double kMemoryScale = 0.04;

/// Returns whether the layers of the actor and the critic have biases. Without a bias, a layer
/// followed by a norm keeps only the direction of its input. That loses too much when the input is
/// the observation itself.
bool has_biased_heads(const ModelSize& size) { return size.recipe.rms_layers || !size.dreams; }

}  // namespace

nn::MlpShape direct_mlp(const Spaces& spaces, const ModelSize& size) {
  const Space& observation = spaces.observation;
  const bool has_images = !nn::image_fields(observation).empty();
  return {.inputs = nn::vector_width(observation) +
                    (has_images ? size.feature_width() : size.recurrent_units),
          .units = std::max(size.dense_units, kLeastUnits),
          .layers = std::max<int64_t>(size.layers, 2)};
}

Actor make_actor(const Spaces& spaces, const ModelSize& size, nn::Initializer& init) {
  return {spaces.action, size.dreams ? feature_mlp(size) : direct_mlp(spaces, size), size,
          init.with_rms_layers(has_biased_heads(size))};
}

Networks::Networks(const Spaces& spaces, const ModelSize& size, nn::Initializer init)
    : dreams(size.dreams),
      world_model(spaces, size, init.with_rms_layers(size.recipe.rms_layers)),
      actor(make_actor(spaces, size, init)) {
  if (dreams) {
    critic = nn::Head::silent(feature_mlp(size), nn::kBins, init);
    slow_critic = nn::frozen_copy(critic);
  } else {
    fast_actor = std::exchange(actor, nn::frozen_copy(actor));
    action_critic = ActionCritic(direct_mlp(spaces, size), actor.layout.width(),
                                 init.with_rms_layers(has_biased_heads(size)));
    log_temperatures = init.constant({2}, static_cast<float>(std::log(kFirstTemperature))).detach();
  }
  ensemble = Ensemble(actor.layout.width(), size, init.with_rms_layers(size.recipe.rms_layers));
}

Tensor Networks::direct_features(const State& state, const Observations& seen) const {
  const Tensor h = state.h.detach();
  if (world_model.encoder.images.empty()) return nn::join({kMemoryScale * h, seen.vector});
  std::vector<Tensor> features = {h, state.z.detach().dense()};
  if (seen.vector.defined()) features.push_back(seen.vector);
  return nn::join(features);
}

}  // namespace reverie::dreamer
