#pragma once

#include <variant>

#include "core/space.h"
#include "dreamer/state.h"
#include "nn/convolution.h"

namespace reverie::dreamer {

/// Converts between an environment's observations and the numbers that the networks see.
class ObservationScale {
 public:
  ObservationScale(const Field& field, const Config& config);

  /// Fits the standardisation, where that is on.
  void calibrate(const Tensor& observations);

  Tensor to_model(const Tensor& observations) const;
  /// A discrete observation comes back as its one-hot vector.
  Tensor from_model(const Tensor& decoded) const;

  nn::NamedTensors state() const;

 private:
  Field field_;
  bool symlog_;
  Tensor mean_;  // Both undefined unless observations are standardised.
  Tensor deviation_;
};

/// Observations → embeddings, [N, width].
struct Encoder {
  Encoder(const Field& field, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const Tensor& observations) const;

  void parts(auto&& part) {
    part("vector", vector);
    part("image", image);
  }

  std::optional<nn::Mlp> vector;
  std::vector<nn::DownBlock> image;
  int64_t width;
};

struct ImageDecoder {
  ImageDecoder(const Field& field, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const nn::Inputs& features) const;

  void parts(auto&& part) {
    part("linear", linear);
    part("blocks", blocks);
    part("out", out);
  }

  Shape smallest_map;  // [height, width, channels]
  nn::Linear linear;
  std::vector<nn::UpBlock> blocks;
  nn::UpOutput out;
};

/// Features → observations.
struct Decoder {
  using Network = std::variant<nn::Head, ImageDecoder>;

  Decoder(const Field& field, const ModelSize& size, nn::Initializer& init);

  Tensor operator()(const nn::Inputs& features) const;

  void parts(auto&& part) {
    if (auto* vector = std::get_if<nn::Head>(&network)) part("vector", *vector);
    if (auto* image = std::get_if<ImageDecoder>(&network)) part("image", *image);
  }

  Network network;
};

}  // namespace reverie::dreamer
