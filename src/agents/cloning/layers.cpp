#include "agents/cloning/layers.h"

#include <utility>

#include "nn/ops/activation.h"

namespace reverie::cloning {
namespace {

constexpr int64_t kConvMultiplier = 16;
constexpr double kSlowestGate = -4;  // The slowest unit keeps a third of its state for 150 steps.

}  // namespace

Hidden::Hidden(int64_t inputs, const CloningConfig& config, nn::Initializer& init)
    : uses_relu(config.activation == "relu") {
  for (const int64_t width : config.hiddens)
    layers.push_back(nn::Linear::uniform(std::exchange(inputs, width), width, init));
}

Tensor Hidden::operator()(nn::Inputs x) const {
  for (const nn::Linear& layer : layers) x = {uses_relu ? layer(x).relu() : nn::tanh(layer(x))};
  return std::get<Tensor>(x[0]);
}

Memory::Memory(int64_t inputs, int64_t units, nn::Initializer& init)
    : input(nn::Linear::uniform(inputs, units, init)), gru(units, units, init) {
  // Spread the update gates' biases, so that the units start with a range of time scales (Tallec
  // and Ollivier, 2018).
  const Tensor update_gates = gru.norm.shift.value.detach().slice(0, 2 * units);
  if (!update_gates.is_meta())
    update_gates.copy_(at::arange(units, nn::floats()) * kSlowestGate / units);
}

std::vector<Tensor> Memory::operator()(const nn::Inputs& seen, const History& history) const {
  const nn::Gru step = nn::repeated(gru);
  const Tensor goes_on = history.first.logical_not().to(at::kFloat).unsqueeze(2);
  std::vector<Tensor> states;
  Tensor h = history.state;
  for (int64_t t = 0; const Tensor& x : nn::tanh(input(seen)).chunk(goes_on.size(0))) {
    h = nn::widened(step(h * goes_on[t++], x));
    states.push_back(h);
  }
  return states;
}

nn::Inputs Features::with(const std::vector<Tensor>& more) const {
  nn::Inputs all = parts;
  for (const Tensor& x : more) {
    if (x.size(1) > 0) all.emplace_back(x);
  }
  return all;
}

Encoder::Encoder(const Space& observation, const CloningConfig& config, nn::Initializer& init)
    : width(nn::vector_width(observation)) {
  for (const Field& image : nn::image_fields(observation))
    width += images.emplace_back(image, nn::ImageShape{kConvMultiplier}, init).width;
  if (config.has_memory()) memory.emplace(width, config.memory_units, init);
  width += config.memory_units;
}

Features Encoder::operator()(const nn::Observations& observations, const History& history) const {
  nn::Inputs seen;
  if (observations.vector.defined()) seen.emplace_back(observations.vector);
  for (size_t i = 0; i < images.size(); ++i) seen.emplace_back(images[i](observations.images[i]));
  if (!memory) return {.parts = seen};
  const std::vector<Tensor> states = (*memory)(seen, history);
  seen.emplace_back(nn::join_rows(states));
  return {.parts = seen, .last_state = states.back().detach()};
}

}  // namespace reverie::cloning
