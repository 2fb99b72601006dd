#include "nn/ops/normal.h"

#include <array>

#include "nn/ops/launch.h"

namespace reverie::nn {
namespace {

NormalSample plain_normal(const Tensor& centre, const Tensor& wideness, const Tensor& noise,
                          double least) {
  const Tensor mean = centre.tanh();
  const Tensor deviation = (1 - least) * (wideness + 2).sigmoid() + least;
  return {.mean = mean, .deviation = deviation, .values = mean.addcmul(deviation, noise)};
}

NormalSample cuda_normal(const Tensor& centre, const Tensor& wideness, const Tensor& noise,
                         float least) {
  const Device* const device = &current_device();
  const std::array saved = {rows_of(centre), rows_of(wideness), rows_of(noise)};
  std::array<Tensor, 3> outputs;
  for (Tensor& output : outputs) output = at::empty(noise.sizes(), noise.options());
  device->launch({cuda::SampleNormal{.grid = grid_over(noise),
                                     .centre = matrix(saved[0]),
                                     .wideness = matrix(saved[1]),
                                     .noise = matrix(saved[2]),
                                     .least = least,
                                     .mean = matrix(outputs[0]),
                                     .deviation = matrix(outputs[1]),
                                     .values = matrix(outputs[2])}});
  const auto backward = [=](const std::vector<Tensor>& gradients, const std::vector<bool>&) {
    const Tensor dcentre = at::empty(saved[0].sizes(), saved[0].options());
    const Tensor dwideness = at::empty(saved[1].sizes(), saved[1].options());
    device->launch({cuda::SampleNormalBackward{.grid = grid_over(dcentre),
                                               .centre = matrix(saved[0]),
                                               .wideness = matrix(saved[1]),
                                               .noise = matrix(saved[2]),
                                               .least = least,
                                               .dmean = matrix(rows_of(gradients[0])),
                                               .ddeviation = matrix(rows_of(gradients[1])),
                                               .dvalues = matrix(rows_of(gradients[2])),
                                               .dcentre = matrix(dcentre),
                                               .dwideness = matrix(dwideness)}});
    return std::vector{dcentre, dwideness};
  };
  const std::vector<Tensor> tied = with_gradients(outputs, {centre, wideness}, backward);
  return {.mean = tied[0], .deviation = tied[1], .values = tied[2]};
}

}  // namespace

NormalSample sample_normal(const Tensor& centre, const Tensor& wideness, const Tensor& noise,
                           double least) {
  TORCH_CHECK(
      noise.dim() == 2 && centre.sizes() == noise.sizes() && wideness.sizes() == noise.sizes(),
      "sample_normal: ", centre.sizes(), " does not match noise ", noise.sizes());
  return launches(centre) ? cuda_normal(centre, wideness, noise, static_cast<float>(least))
                          : plain_normal(widened(centre), widened(wideness), noise, least);
}

}  // namespace reverie::nn
