#include "agents/dreamer/projector.h"

#include <algorithm>

#include "nn/ops/squares.h"
#include "nn/runtime/device.h"

namespace reverie::dreamer {
namespace {

constexpr double kRedundancyScale = 5e-4;
constexpr double kScale = 0.05;
constexpr double kLeastWidth = 256;

Tensor standardized(const Tensor& x) {
  constexpr double kLeastVariance = 1e-30;  // The square root has no finite gradient at 0.
  const Tensor centred = x - x.mean(0);
  const Tensor variance = centred.square().sum(0) / (x.size(0) - 1);
  return centred / ((variance + kLeastVariance).sqrt() + 1e-8);
}

}  // namespace

Projector::Projector(int64_t features, int64_t image_width, nn::Initializer& init)
    : weight{.value = init.random({features, image_width}, features, image_width)} {}

Tensor Projector::loss(const nn::Inputs& features, const Tensor& embeddings) const {
  const Tensor predicted = nn::widened(nn::linear(features, weight));
  const Tensor target = nn::widened(embeddings.detach().slice(1, -predicted.size(1)));
  // A held-out loss is computed by one learner alone, so it must not wait for the others' rows.
  if (!predicted.requires_grad()) return barlow_loss(predicted, target);
  return barlow_loss(nn::rows_of_all_learners(predicted), nn::rows_of_all_learners(target));
}

// The loss is a sum over columns, so a narrow embedding gets a larger weight. Otherwise the loss
// would be too small to outweigh the KL cost of keeping information in the latent.
double Projector::scale() const {
  return kScale * std::max(1.0, kLeastWidth / static_cast<double>(weight.value.size(1)));
}

Tensor barlow_loss(const Tensor& predicted, const Tensor& target) {
  const nn::PrecisionScope exact(at::kFloat);
  const Tensor correlations =
      nn::linear({standardized(target).t()}, {standardized(predicted)}) / predicted.size(0);
  const Tensor own = correlations.diagonal();
  const Tensor redundancy = nn::sum_of_squares(correlations).sum() - own.square().sum();
  return (own - 1).square().sum() + kRedundancyScale * redundancy;
}

}  // namespace reverie::dreamer
