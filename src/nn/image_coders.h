#pragma once

#include "nn/layers.h"
#include "nn/ops/convolution.h"
#include "spaces/space.h"

namespace reverie::nn {

struct ImageShape {
  int64_t multiplier;  // Of the channels: 1, 2, 4 and 8 from the image on; if wide, 2, 3, 4 and 4.
  Convolution form = Convolution::kNarrow;
};

/// Four convolutions. An image is first padded until they can halve its sides evenly.
struct ImageEncoder {
  ImageEncoder(const Field& image, ImageShape layers, Initializer& init);

  Tensor operator()(const Tensor& images) const;

  void parts(auto&& part) { part("blocks", blocks); }

  std::vector<DownBlock> blocks;
  int64_t width;  // Of the output.
};

/// The widths of the features that an image is decoded from, and of the model's dense layers.
struct FeatureShape {
  int64_t h;
  int64_t z;
  int64_t units;
};

/// From [h, z] to the smallest map, by one linear layer.
struct LinearStem {
  LinearStem(FeatureShape features, Shape smallest_map, Initializer& init);

  Tensor operator()(const Inputs& features) const { return linear(features).unflatten(1, map); }

  void parts(auto&& part) { part("linear", linear); }

  Shape map;
  Linear linear;
};

/// The same with fewer weights: each group of h paints its own channels, and z a narrow layer.
struct GroupedStem {
  GroupedStem(FeatureShape features, Shape smallest_map, Initializer& init);

  Tensor operator()(const Inputs& features) const;

  void parts(auto&& part) {
    part("from_h", from_h);
    part("from_z", from_z);
    part("gain", norm.gain);  // The layers have the biases.
  }

  Shape map;
  Linear from_h;
  Head from_z;
  Norm norm;
};

struct ImageDecoder {
  ImageDecoder(const Field& image, FeatureShape features, ImageShape layers, bool bounded,
               Initializer& init);

  /// `features` is {h, z}.
  Tensor operator()(const Inputs& features) const;

  void parts(auto&& part) {
    std::visit([&](auto& chosen) { chosen.parts(part); }, stem);
    part("blocks", blocks);
    part("out", out);
  }

  Shape shape;  // [height, width, channels]
  std::variant<LinearStem, GroupedStem> stem;
  std::vector<UpBlock> blocks;
  UpOutput out;
  bool is_bounded;  // To [0, 1], by a sigmoid.
};

}  // namespace reverie::nn
