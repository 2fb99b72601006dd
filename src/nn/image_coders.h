#pragma once

#include "core/space.h"
#include "nn/convolution.h"
#include "nn/layers.h"

/// In both, `multiplier` is the number of channels beside the image.
namespace reverie::nn {

/// Four convolutions. An image is first padded until they can halve its sides evenly.
struct ImageEncoder {
  ImageEncoder(const Field& image, int64_t multiplier, Initializer& init);

  Tensor operator()(const Tensor& images) const;

  void parts(auto&& part) { part("blocks", blocks); }

  std::vector<DownBlock> blocks;
  int64_t width;  // Of the output.
};

struct ImageDecoder {
  ImageDecoder(const Field& image, int64_t features, int64_t multiplier, Initializer& init);

  Tensor operator()(const Inputs& features) const;

  void parts(auto&& part) {
    part("linear", linear);
    part("blocks", blocks);
    part("out", out);
  }

  Shape shape;  // Both [height, width, channels].
  Shape smallest_map;
  Linear linear;
  std::vector<UpBlock> blocks;
  UpOutput out;
};

}  // namespace reverie::nn
