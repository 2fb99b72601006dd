// compute_parts PART KERNELS IN OUT: computes one part of the 2025 recipe, for test_formulas.py.
#include "agents/dreamer/returns.h"
#include "base/safetensors.h"
#include "nn/layers.h"
#include "nn/ops/twohot.h"
#include "nn/optimizer.h"
#include "nn/runtime/compute.h"

namespace {

using namespace reverie;
using nn::NamedTensors;
using nn::Tensor;

/// Each "value/NAME" takes a step for each row of "gradient/NAME".
NamedTensors optimize(const NamedTensors& given) {
  NamedTensors values;
  for (const auto& [name, tensor] : given) {
    if (name.starts_with("value/")) values[name.substr(6)] = tensor.requires_grad_();
  }
  nn::Optimizer optimizer(values, {.laprop = true,
                                   .epsilon = 1e-20,
                                   .adaptive_clip = 0.3,
                                   .warmup_steps = given.at("warmup").item<int64_t>()});
  optimizer.set_learning_rate(given.at("rate").item<double>());
  for (int64_t step = 0; step < given.begin()->second.size(0); ++step) {
    Tensor loss = at::zeros({});
    for (const auto& [name, x] : values)
      loss = loss + (x * given.at("gradient/" + name)[step]).sum();
    optimizer.backward(loss);
    optimizer.step();
  }
  NamedTensors results;
  for (const auto& [name, x] : values) {
    results["value/" + name] = x;
    results["clipped/" + name] = x.grad();
  }
  return results;
}

Tensor block_gru(const NamedTensors& given) {
  nn::Initializer init(0);
  nn::BlockGru gru(given.at("x").size(1), given.at("h").size(1), init.with_rms_layers(true));
  for (const auto& [name, parameter] : nn::parameters(gru))
    parameter.detach().copy_(given.at(name));
  return gru(given.at("h"), given.at("x"));
}

NamedTensors compute(const std::string& part, const NamedTensors& given) {
  if (part == "optimizer") return optimize(given);
  if (part == "gru") return {{"h", block_gru(given)}};
  if (part == "twohot") {
    const nn::Twohot twohot{.in_real_units = true};
    return {{"prediction", twohot.predict(given.at("logits"))},
            {"loss", twohot.loss(given.at("logits"), given.at("targets"))}};
  }
  return {{"returns", dreamer::replay_returns(given.at("rewards"), given.at("discounts"),
                                              given.at("last"), given.at("values"), 0.95)}};
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const nn::KernelScope scope(nn::kernels_named(argv[2]));
  NamedTensors given;
  for (const auto& [name, array] : read_safetensors(argv[3])) given[name] = nn::to_tensor(array);
  write_file(argv[4], encode_safetensors(nn::to_arrays(compute(argv[1], given))));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
