#include "dreamer/observation.h"

#include <fmt/ranges.h>

#include "core/errors.h"
#include "nn/twohot.h"

namespace reverie::dreamer {
namespace {

constexpr int64_t kHalvings = 4;
constexpr double kMidGrey = 0.5;  // Pixels are in [0, 1]; the networks work around their middle.

/// The image's shape after the encoder's last convolution.
Shape smallest_map_of(const Field& image, const ModelSize& size) {
  constexpr int64_t kShrink = 1 << kHalvings;
  if (image.shape[0] % kShrink != 0 || image.shape[1] % kShrink != 0) {
    throw InputError("an image's sides must be multiples of {}, but the observation is {}", kShrink,
                     fmt::join(image.shape, "x"));
  }
  return {image.shape[0] / kShrink, image.shape[1] / kShrink,
          size.conv_multiplier << (kHalvings - 1)};
}

}  // namespace

ObservationScale::ObservationScale(const Field& field, const Config& config)
    : field_(field), symlog_(config.symlog_obs.value_or(!field.is_image())) {
  if (config.standardize_obs && !field.is_image() && !field.is_discrete()) {
    mean_ = at::zeros(field.shape);
    deviation_ = at::full(field.shape, 1.0F);
  }
}

void ObservationScale::calibrate(const Tensor& observations) {
  if (!mean_.defined()) return;
  mean_.copy_(observations.mean(0));
  const Tensor deviation = (observations - mean_).square().mean(0).sqrt();
  // An element that has not moved yet keeps its own units.
  deviation_.copy_(at::where(deviation > 1e-6 * (1 + mean_.abs()), deviation, 1));
}

Tensor ObservationScale::to_model(const Tensor& observations) const {
  Tensor x = observations;
  if (field_.is_discrete()) x = nn::one_hot(x, field_.classes);
  if (field_.is_image()) x = x.to(at::kFloat) / 255;
  if (mean_.defined()) x = (x - mean_) / deviation_;
  return symlog_ ? nn::symlog(x) : x;
}

Tensor ObservationScale::from_model(const Tensor& decoded) const {
  Tensor x = symlog_ ? nn::symexp(decoded) : decoded;
  if (mean_.defined()) x = x * deviation_ + mean_;
  if (field_.is_image()) x = (x * 255).round().clamp(0, 255).to(at::kByte);
  return x;
}

nn::NamedTensors ObservationScale::state() const {
  if (!mean_.defined()) return {};
  return {{"observation.mean", mean_}, {"observation.deviation", deviation_}};
}

Encoder::Encoder(const Field& field, const ModelSize& size, nn::Initializer& init)
    : width(field.is_image() ? element_count(smallest_map_of(field, size)) : size.dense_units) {
  if (!field.is_image()) {
    vector.emplace(nn::MlpShape{field.width(), size.dense_units, size.layers}, init);
    return;
  }
  for (int64_t i = 0; i < kHalvings; ++i) {
    const int64_t outputs = size.conv_multiplier << i;
    image.emplace_back(i == 0 ? field.shape[2] : outputs / 2, outputs, init);
  }
}

Tensor Encoder::operator()(const Tensor& observations) const {
  if (vector) return (*vector)({observations});
  Tensor x = observations - kMidGrey;
  for (const nn::DownBlock& block : image) x = block(x);
  return x.flatten(1);
}

ImageDecoder::ImageDecoder(const Field& field, const ModelSize& size, nn::Initializer& init)
    : smallest_map(smallest_map_of(field, size)),
      linear(size.feature_width(), element_count(smallest_map), init),
      out(size.conv_multiplier, field.shape[2], init) {
  for (int64_t inputs = smallest_map[2]; inputs > size.conv_multiplier; inputs /= 2) {
    blocks.emplace_back(inputs, inputs / 2, init);
  }
}

Tensor ImageDecoder::operator()(const nn::Inputs& features) const {
  Tensor x = linear(features).unflatten(1, smallest_map);
  for (const nn::UpBlock& block : blocks) x = block(x);
  return out(x) + kMidGrey;
}

Decoder::Decoder(const Field& field, const ModelSize& size, nn::Initializer& init)
    : network(field.is_image() ? Network(ImageDecoder(field, size, init))
                               : Network(nn::Head(feature_mlp(size), field.width(), init))) {}

Tensor Decoder::operator()(const nn::Inputs& features) const {
  return std::visit([&](const auto& decode) { return decode(features); }, network);
}

}  // namespace reverie::dreamer
