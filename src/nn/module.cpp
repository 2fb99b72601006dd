#include "nn/module.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace reverie::nn {

Initializer Initializer::shapes_only() {
  Initializer initializer(0);
  initializer.device_ = c10::kMeta;
  return initializer;
}

Tensor Initializer::random(at::IntArrayRef shape, int64_t fan_in, int64_t fan_out, double scale) {
  if (device_.is_meta()) return constant(shape, 0);
  constexpr double kTruncatedDeviation = 0.87962566;  // Of a standard normal truncated at ±2.
  const double deviation =
      scale * std::sqrt(2.0 / static_cast<double>(fan_in + (rms_ ? fan_in : fan_out)));
  const double mass = std::erf(std::numbers::sqrt2);
  const Tensor values = draw(shape);
  values.mul_(2 * mass).sub_(mass).erfinv_();
  return parameter(values.mul_(std::numbers::sqrt2 * deviation / kTruncatedDeviation));
}

Tensor Initializer::uniform(at::IntArrayRef shape, int64_t fan_in) {
  if (device_.is_meta()) return constant(shape, 0);
  return parameter(draw(shape).mul_(2).sub_(1).div_(std::sqrt(fan_in)));
}

Tensor Initializer::draw(at::IntArrayRef shape) {
  const Array values = uniform_noise(derive(seed_, drawn_++), 1, 1, c10::multiply_integers(shape));
  const Tensor drawn = at::empty(shape, at::kFloat);
  std::ranges::copy(values.values<float>(), drawn.data_ptr<float>());
  return drawn;
}

Tensor Initializer::parameter(const Tensor& values) const {
  return values.to(device_).requires_grad_();
}

Tensor Initializer::constant(at::IntArrayRef shape, float value) const {
  const Tensor values = at::empty(shape, floats().device(device_));
  if (!device_.is_meta()) values.fill_(value);
  return values.requires_grad_();
}

}  // namespace reverie::nn
