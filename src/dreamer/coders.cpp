#include "dreamer/coders.h"

namespace reverie::dreamer {

Encoder::Encoder(const Space& space, const ModelSize& size, nn::Initializer& init) {
  if (const int64_t inputs = nn::vector_width(space); inputs > 0) {
    vector.emplace(nn::MlpShape{inputs, size.dense_units, size.layers}, init);
    width += size.dense_units;
  }
  for (const Field& image : nn::image_fields(space)) {
    width += images.emplace_back(image, size.conv_multiplier, init).width;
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
  if (const int64_t outputs = nn::vector_width(space); outputs > 0) {
    vector.emplace(feature_mlp(size), outputs, init);
  }
  for (const Field& image : nn::image_fields(space)) {
    images.emplace_back(image, size.feature_width(), size.conv_multiplier, init);
  }
}

Observations Decoder::operator()(const nn::Inputs& features) const {
  Observations decoded{.vector = vector ? (*vector)(features) : Tensor()};
  for (const nn::ImageDecoder& image : images) decoded.images.push_back(image(features));
  return decoded;
}

}  // namespace reverie::dreamer
