#include "agents/dreamer/coders.h"

#include "nn/ops/squares.h"

namespace reverie::dreamer {
namespace {

nn::ImageShape image_shape(const ModelSize& size) {
  using enum nn::Convolution;
  const nn::Convolution wide = size.strided ? kWideStrided : kWide;
  return {.multiplier = size.conv_multiplier,
          .form = size.recipe.wide_convolutions ? wide : kNarrow};
}

}  // namespace

Encoder::Encoder(const Space& space, const ModelSize& size, nn::Initializer& init) {
  if (const int64_t inputs = nn::vector_width(space); inputs > 0) {
    vector.emplace(nn::MlpShape{inputs, size.dense_units, size.layers}, init);
    width += size.dense_units;
  }
  for (const Field& image : nn::image_fields(space)) {
    image_width += images.emplace_back(image, image_shape(size), init).width;
  }
  width += image_width;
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
  if (size.recipe.classifies_observations) classified = nn::class_columns(space);
  if (!size.decodes_images) return;
  const nn::FeatureShape features{
      .h = size.recurrent_units, .z = size.latent_width(), .units = size.dense_units};
  for (const Field& image : nn::image_fields(space)) {
    const bool has_range = Scaling().knows_range(image);
    images.emplace_back(image, features, image_shape(size),
                        /*bounded=*/size.recipe.wide_convolutions && has_range, init);
  }
}

Observations Decoder::operator()(const nn::Inputs& features) const {
  Observations decoded{.vector = vector ? (*vector)(features) : Tensor()};
  for (const auto [first, count] : classified) {
    const Tensor probs = decoded.vector.narrow(1, first, count).softmax(1);
    decoded.vector = decoded.vector.slice_scatter(probs, 1, first, first + count);
  }
  for (const nn::ImageDecoder& image : images) decoded.images.push_back(image(features));
  return decoded;
}

std::vector<Tensor> Decoder::errors(const nn::Inputs& features, const Observations& target) const {
  std::vector<Tensor> terms;
  if (vector) {
    const Tensor output = (*vector)(features);
    Tensor error = (output - target.vector).square();
    for (const auto [first, count] : classified) {
      const Tensor surprise =
          -target.vector.narrow(1, first, count) * output.narrow(1, first, count).log_softmax(1);
      error = error.slice_scatter(surprise, 1, first, first + count);
    }
    terms.push_back(error);
  }
  for (size_t i = 0; i < images.size(); ++i) {
    terms.push_back(
        nn::sum_of_squares((images[i](features) - target.images[i]).flatten(1)).unsqueeze(1));
  }
  return terms;
}

}  // namespace reverie::dreamer
