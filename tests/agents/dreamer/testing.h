#pragma once

#include "agents/dreamer/agent.h"
#include "agents/dreamer/preprocessor.h"
#include "nn/testing.h"

namespace reverie::testing {

inline Config tiny_config(int64_t recipe = 2023) {
  Config config = Config{.recipe = recipe}.defaults();
  config.model_size = "nano";
  config.batch_size = 3;
  config.batch_length = 7;
  config.horizon = 4;
  return config;
}

inline Batch random_batch(const Spaces& spaces, const Config& config, uint64_t seed) {
  Batch batch(spaces, config.batch_length, config.batch_size);
  Rng rng(seed);
  const auto fill = [&](Array& array, const Field& field) {
    if (field.is_discrete()) {
      for (int64_t& value : array.values<int64_t>()) value = rng.below(field.classes);
    } else if (field.is_mask()) {
      for (bool& value : array.values<bool>()) value = rng.below(2) == 1;
    } else if (field.dtype == DType::kUint8) {
      for (uint8_t& value : array.values<uint8_t>()) value = static_cast<uint8_t>(rng.next());
    } else {
      for (float& value : array.values<float>()) value = static_cast<float>(rng.uniform(-2, 2));
    }
  };
  for (auto& [key, array] : batch.observation) fill(array, spaces.observation.at(key));
  for (auto& [key, array] : batch.action) fill(array, spaces.action.at(key));
  fill(batch.reward, {});
  if (config.replays_windows()) {
    batch.previous_action = allocate(spaces.action, batch.rows);
    for (auto& [key, array] : batch.previous_action) fill(array, spaces.action.at(key));
    const ModelSize size = config.sizes();
    const auto uniform = [&](int64_t width) {
      return nn::to_tensor(uniform_noise(rng.next(), 1, batch.rows, width))[0];
    };
    const dreamer::State state{
        .h = 2 * uniform(size.recurrent_units) - 1,
        .z = {.classes = (size.classes * uniform(size.categoricals)).to(at::kLong)}};
    batch.previous_state = nn::to_array(state.packed());
  }
  return batch;
}

/// A new agent's weights with noise on all of them, so that every head has something to say.
inline std::unique_ptr<Agent> random_agent(const Spaces& spaces, const Config& config) {
  auto agent = dreamer::make_agent(spaces, config);
  Arrays weights = agent->weights();
  Rng rng(1);
  for (auto& [name, array] : weights) {
    for (float& value : array.values<float>()) value += static_cast<float>(rng.uniform(-0.5, 0.5));
  }
  agent->load_weights(weights);
  return agent;
}

inline Tensor output(const Arrays& dream, const std::string& name) {
  return nn::to_tensor(dream.at(name + "_t0_to_H_BxT"));
}

}  // namespace reverie::testing
