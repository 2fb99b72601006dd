#include "agents/cloning/flow.h"

#include "spaces/action_units.h"

namespace reverie::cloning {
namespace {

constexpr double kLeastActionDeviation = 1e-3;

}  // namespace

Flow::Flow(int64_t inputs, int64_t values, const CloningConfig& config, nn::Initializer& init)
    : width(values * config.chunk.value_or(1)),
      velocity(inputs + width + 1, width, config, init),
      mean(init.constant({width}, 0).detach()),
      deviation(init.constant({width}, 1).detach()) {}

void Flow::calibrate(const Tensor& actions) const {
  const Tensor chunks = actions.repeat({1, width / actions.size(1)});
  mean.copy_(chunks.mean(0));
  deviation.copy_((chunks - mean).square().mean(0).sqrt().clamp_min(kLeastActionDeviation));
}

Tensor Flow::errors(const Features& features, const Tensor& choices, const Tensor& chunks,
                    const Examples& examples) const {
  const Tensor path = (chunks - mean) / deviation - examples.noise;
  const Tensor x = examples.noise + examples.times * path;
  return (velocity(features.with({choices, x, examples.times})) - path).square().mean(1);
}

Tensor Flow::sample(const Features& features, const Tensor& choices, const Tensor& noise) const {
  Tensor x = noise;
  for (int pass = 0; pass < kFlowPasses; ++pass) {
    const Tensor time = at::full({x.size(0), 1}, pass / double{kFlowPasses}, nn::floats());
    x = x + velocity(features.with({choices, x, time})) / kFlowPasses;
  }
  return mean + deviation * x;
}

}  // namespace reverie::cloning
