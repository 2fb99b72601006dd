#include "nn/image_coders.h"

#include <ATen/ops/constant_pad_nd.h>

namespace reverie::nn {
namespace {

constexpr int64_t kHalvings = 4;
constexpr int64_t kShrink = 1 << kHalvings;
constexpr double kMidGrey = 0.5;  // Pixels are in [0, 1]; the networks work around their middle.

int64_t padding(int64_t side) { return (kShrink - side % kShrink) % kShrink; }

/// The image's shape after the encoder's last convolution.
Shape smallest_map_of(const Field& image, int64_t multiplier) {
  const auto shrunk = [](int64_t side) { return (side + padding(side)) / kShrink; };
  return {shrunk(image.shape[0]), shrunk(image.shape[1]), multiplier << (kHalvings - 1)};
}

}  // namespace

ImageEncoder::ImageEncoder(const Field& image, int64_t multiplier, Initializer& init)
    : width(element_count(smallest_map_of(image, multiplier))) {
  for (int64_t i = 0; i < kHalvings; ++i) {
    const int64_t outputs = multiplier << i;
    blocks.emplace_back(i == 0 ? image.shape[2] : outputs / 2, outputs, init);
  }
}

Tensor ImageEncoder::operator()(const Tensor& images) const {
  Tensor x = images - kMidGrey;
  const int64_t below = padding(x.size(1));
  const int64_t right = padding(x.size(2));
  if (below + right > 0) x = at::constant_pad_nd(x, {0, 0, 0, right, 0, below});
  for (const DownBlock& block : blocks) x = block(x);
  return x.flatten(1);
}

ImageDecoder::ImageDecoder(const Field& image, int64_t features, int64_t multiplier,
                           Initializer& init)
    : shape(image.shape),
      smallest_map(smallest_map_of(image, multiplier)),
      linear(features, element_count(smallest_map), init),
      out(multiplier, shape[2], init) {
  for (int64_t inputs = smallest_map[2]; inputs > multiplier; inputs /= 2) {
    blocks.emplace_back(inputs, inputs / 2, init);
  }
}

Tensor ImageDecoder::operator()(const Inputs& features) const {
  Tensor x = linear(features).unflatten(1, smallest_map);
  for (const UpBlock& block : blocks) x = block(x);
  x = out(x);
  if (x.sizes().slice(1) != at::IntArrayRef(shape)) {
    x = x.slice(1, 0, shape[0]).slice(2, 0, shape[1]);
  }
  return x + kMidGrey;
}

}  // namespace reverie::nn
