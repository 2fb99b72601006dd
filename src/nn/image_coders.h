#pragma once

#include "nn/layers.h"
#include "nn/ops/convolution.h"
#include "spaces/space.h"

namespace reverie::nn {

struct ImageShape {
  // The layers have 1, 2, 4 and 8 times this many channels, counted from the image. Wide layers
  // have 2, 3, 4 and 4 times as many.
  int64_t multiplier;
  Convolution form = Convolution::kNarrow;
};

/// Encodes an image with four convolutions that each halve its sides. The image is first padded to
/// a multiple of 16.
struct ImageEncoder {
  ImageEncoder(const Field& image, ImageShape layers, Initializer& init);

  Tensor operator()(const Tensor& images) const;

  void parts(auto&& part) { part("blocks", blocks); }

  std::vector<DownBlock> blocks;
  int64_t width;  // The width of the output.
};

/// The widths of the features that an image is decoded from, and of the model's dense layers.
struct FeatureShape {
  int64_t h;
  int64_t z;
  int64_t units;
};

/// Maps [h, z] to the decoder's smallest feature map with one linear layer.
struct LinearStem {
  LinearStem(FeatureShape features, Shape smallest_map, Initializer& init);

  Tensor operator()(const Inputs& features) const { return linear(features).unflatten(1, map); }

  void parts(auto&& part) { part("linear", linear); }

  Shape map;
  Linear linear;
};

/// Maps [h, z] to the decoder's smallest feature map with fewer weights than LinearStem. Each group
/// of h feeds only its own channels, and z goes through a narrow hidden layer.
struct GroupedStem {
  GroupedStem(FeatureShape features, Shape smallest_map, Initializer& init);

  Tensor operator()(const Inputs& features) const;

  void parts(auto&& part) {
    part("from_h", from_h);
    part("from_z", from_z);
    part("gain", norm.gain);  // The norm needs no bias, because the layers have biases.
  }

  Shape map;
  Linear from_h;
  Head from_z;
  Norm norm;
};

struct ImageDecoder {
  ImageDecoder(const Field& image, FeatureShape features, ImageShape layers, bool bounded,
               Initializer& init);

  /// Returns the decoded images. `features` is {h, z}.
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
  bool is_bounded;  // Whether a sigmoid bounds the output to [0, 1].
};

}  // namespace reverie::nn
