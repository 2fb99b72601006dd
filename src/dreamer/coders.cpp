#include "dreamer/coders.h"

#include <ATen/ops/constant_pad_nd.h>

namespace reverie::dreamer {
namespace {

constexpr int64_t kHalvings = 4;
constexpr int64_t kShrink = 1 << kHalvings;
constexpr double kMidGrey = 0.5;  // Pixels are in [0, 1]; the networks work around their middle.

int64_t padding(int64_t side) { return (kShrink - side % kShrink) % kShrink; }

/// The image's shape after the encoder's last convolution.
Shape smallest_map_of(const Field& image, const ModelSize& size) {
  const auto shrunk = [](int64_t side) { return (side + padding(side)) / kShrink; };
  return {shrunk(image.shape[0]), shrunk(image.shape[1]), size.conv_multiplier << (kHalvings - 1)};
}

}  // namespace

ImageEncoder::ImageEncoder(const Field& image, const ModelSize& size, nn::Initializer& init) {
  for (int64_t i = 0; i < kHalvings; ++i) {
    const int64_t outputs = size.conv_multiplier << i;
    blocks.emplace_back(i == 0 ? image.shape[2] : outputs / 2, outputs, init);
  }
}

Tensor ImageEncoder::operator()(const Tensor& images) const {
  Tensor x = images - kMidGrey;
  const int64_t below = padding(x.size(1));
  const int64_t right = padding(x.size(2));
  if (below + right > 0) x = at::constant_pad_nd(x, {0, 0, 0, right, 0, below});
  for (const nn::DownBlock& block : blocks) x = block(x);
  return x.flatten(1);
}

ImageDecoder::ImageDecoder(const Field& image, const ModelSize& size, nn::Initializer& init)
    : shape(image.shape),
      smallest_map(smallest_map_of(image, size)),
      linear(size.feature_width(), element_count(smallest_map), init),
      out(size.conv_multiplier, shape[2], init) {
  for (int64_t inputs = smallest_map[2]; inputs > size.conv_multiplier; inputs /= 2) {
    blocks.emplace_back(inputs, inputs / 2, init);
  }
}

Tensor ImageDecoder::operator()(const nn::Inputs& features) const {
  Tensor x = linear(features).unflatten(1, smallest_map);
  for (const nn::UpBlock& block : blocks) x = block(x);
  x = out(x);
  if (x.sizes().slice(1) != at::IntArrayRef(shape)) {
    x = x.slice(1, 0, shape[0]).slice(2, 0, shape[1]);
  }
  return x + kMidGrey;
}

Encoder::Encoder(const Space& space, const ModelSize& size, nn::Initializer& init) {
  if (const int64_t inputs = vector_width(space); inputs > 0) {
    vector.emplace(nn::MlpShape{inputs, size.dense_units, size.layers}, init);
    width += size.dense_units;
  }
  for (const Field& image : image_fields(space)) {
    images.emplace_back(image, size, init);
    width += element_count(smallest_map_of(image, size));
  }
}

Tensor Encoder::operator()(const Observations& observations) const {
  std::vector<Tensor> embeddings;
  if (vector) embeddings.push_back((*vector)({observations.vector}));
  for (size_t i = 0; i < images.size(); ++i) {
    embeddings.push_back(images[i](observations.images[i]));
  }
  return nn::join(embeddings);
}

Decoder::Decoder(const Space& space, const ModelSize& size, nn::Initializer& init) {
  if (const int64_t outputs = vector_width(space); outputs > 0) {
    vector.emplace(feature_mlp(size), outputs, init);
  }
  for (const Field& image : image_fields(space)) images.emplace_back(image, size, init);
}

Observations Decoder::operator()(const nn::Inputs& features) const {
  Observations decoded{.vector = vector ? (*vector)(features) : Tensor()};
  for (const ImageDecoder& image : images) decoded.images.push_back(image(features));
  return decoded;
}

}  // namespace reverie::dreamer
