#include "nn/image_coders.h"

#include <ATen/ops/constant_pad_nd.h>

#include <array>

namespace reverie::nn {
namespace {

constexpr int64_t kHalvings = 4;
constexpr int64_t kShrink = 1 << kHalvings;
constexpr double kMidGrey = 0.5;  // Pixels are in [0, 1], and the networks centre them on 0.

int64_t padding(int64_t side) { return (kShrink - side % kShrink) % kShrink; }

/// Returns the number of channels after the encoder's convolution `i`.
int64_t channels(ImageShape layers, int64_t i) {
  constexpr std::array<int64_t, kHalvings> kWide = {2, 3, 4, 4};
  return layers.multiplier * (layers.form == Convolution::kNarrow ? 1 << i : kWide.at(i));
}

/// Returns the shape of the feature map after the encoder's last convolution.
Shape smallest_map_of(const Field& image, ImageShape layers) {
  const auto shrunk = [](int64_t side) { return (side + padding(side)) / kShrink; };
  return {shrunk(image.shape[0]), shrunk(image.shape[1]), channels(layers, kHalvings - 1)};
}

std::variant<LinearStem, GroupedStem> stem_for(const Field& image, FeatureShape features,
                                               ImageShape layers, Initializer& init) {
  const Shape map = smallest_map_of(image, layers);
  if (layers.form == Convolution::kNarrow) return LinearStem(features, map, init);
  return GroupedStem(features, map, init);
}

}  // namespace

ImageEncoder::ImageEncoder(const Field& image, ImageShape layers, Initializer& init)
    : width(element_count(smallest_map_of(image, layers))) {
  for (int64_t i = 0; i < kHalvings; ++i) {
    blocks.emplace_back(i == 0 ? image.shape[2] : channels(layers, i - 1), channels(layers, i),
                        layers.form, init);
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

LinearStem::LinearStem(FeatureShape features, Shape smallest_map, Initializer& init)
    : map(std::move(smallest_map)), linear(features.h + features.z, element_count(map), init) {}

GroupedStem::GroupedStem(FeatureShape features, Shape smallest_map, Initializer& init)
    : map(std::move(smallest_map)),
      from_h(
          {init.random({features.h / kGroups, element_count(map)}, features.h, element_count(map))},
          {init.constant({element_count(map)}, 0)}),
      from_z({.inputs = features.z, .units = 2 * features.units, .layers = 1}, element_count(map),
             init),
      norm(map[2], init) {
  norm.shift.value = norm.shift.value.detach();
}

Tensor GroupedStem::operator()(const Inputs& features) const {
  const Tensor groups = from_h({Grouped{.x = std::get<Tensor>(features[0]), .count = kGroups}});
  const Tensor painted =
      groups.unflatten(1, {kGroups, map[0], map[1], -1}).permute({0, 2, 3, 1, 4}).flatten(3);
  return norm_silu(painted + from_z({features[1]}).unflatten(1, map), norm);
}

ImageDecoder::ImageDecoder(const Field& image, FeatureShape features, ImageShape layers,
                           bool bounded, Initializer& init)
    : shape(image.shape),
      stem(stem_for(image, features, layers, init)),
      out(channels(layers, 0), shape[2], layers.form, init),
      is_bounded(bounded) {
  for (int64_t i = kHalvings - 1; i > 0; --i) {
    blocks.emplace_back(channels(layers, i), channels(layers, i - 1), layers.form, init);
  }
}

Tensor ImageDecoder::operator()(const Inputs& features) const {
  Tensor x = std::visit([&](const auto& chosen) { return chosen(features); }, stem);
  for (const UpBlock& block : blocks) x = block(x);
  x = out(x);
  if (x.sizes().slice(1) != at::IntArrayRef(shape)) {
    x = x.slice(1, 0, shape[0]).slice(2, 0, shape[1]);
  }
  return is_bounded ? x.sigmoid() : x + kMidGrey;
}

}  // namespace reverie::nn
