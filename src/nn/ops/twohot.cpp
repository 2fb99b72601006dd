#include "nn/ops/twohot.h"

#include <array>
#include <cmath>

#include "kernels/softmax.h"
#include "nn/ops/launch.h"

namespace reverie::nn {
namespace {

constexpr double kOuterBin = 20;
constexpr double kMiddle = (kBins - 1) / 2.0;
constexpr double kSpacing = kOuterBin / kMiddle;

Tensor bins(Twohot units, const at::TensorOptions& options) {
  const Tensor even = (at::arange(kBins, options.dtype(at::kDouble)) - kMiddle) * kSpacing;
  return (units.in_real_units ? symexp(even) : even).to(options);
}

Tensor plain_mean(Twohot units, const Tensor& logits) {
  const Tensor probs = logits.softmax(-1);
  const Tensor values = bins(units, logits.options());
  // The outer bins are ±5e8 in real units. Subtract mirrored probabilities before summing, so that
  // those bins cancel exactly.
  if (units.in_real_units) return ((probs - probs.flip(-1)) * values.clamp_min(0)).sum(-1);
  return (probs * values).sum(-1);
}

std::array<float, kBins> bin_table(Twohot units) {
  std::array<float, kBins> table{};
  for (int i = 0; i < kBins; ++i) {
    const double even = (i - kMiddle) * kSpacing;
    const double real = std::copysign(std::expm1(std::abs(even)), even);
    table[i] = static_cast<float>(units.in_real_units ? real : even);
  }
  return table;
}

Tensor fused_mean(Twohot units, const Tensor& logits) {
  const Tensor x = data_of(logits);
  const Tensor means = at::empty(x.sizes().slice(0, x.dim() - 1), at::kFloat);
  static const std::array both = {bin_table({false}), bin_table({true})};
  const Pointing<const float*> bin_values{.value = both[units.in_real_units ? 1 : 0].data()};
  const auto kernel = units.in_real_units ? kernels::mirrored_mean : kernels::softmax_mean;
  ParallelRows(x).run(
      [&](RowRange rows) { return task(kernel, rows.in(x), bin_values, rows.each_out(means)); });
  return with_gradient(means, logits, [=](const Tensor& dmeans, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    ParallelRows(x).run([&](RowRange rows) {
      return task(kernels::softmax_mean_backward, rows.in(x), bin_values, rows.each_in(means),
                  rows.each_in(dmeans), rows.out(dx));
    });
    return std::vector{dx};
  });
}

Tensor cuda_mean(Twohot units, const Tensor& logits) {
  const Device* const device = &current_device();
  const Tensor x = data_of(logits);
  const Tensor means = at::empty(x.sizes().slice(0, x.dim() - 1), x.options().dtype(at::kFloat));
  const cuda::Bins values{
      .middle = kBins / 2, .spacing = kSpacing, .in_real_units = units.in_real_units};
  device->launch({cuda::TwohotMean{.grid = grid_over(x),
                                   .logits = matrix(x),
                                   .bins = values,
                                   .means = means.data_ptr<float>()}});
  return with_gradient(means, logits, [=](const Tensor& dmeans, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    device->launch({cuda::TwohotMeanBackward{.grid = grid_over(x),
                                             .logits = matrix(x),
                                             .bins = values,
                                             .means = means.const_data_ptr<float>(),
                                             .dmeans = dmeans.const_data_ptr<float>(),
                                             .dlogits = matrix(dx)}});
    return std::vector{dx};
  });
}

/// Returns the positions of encoded targets, as fractional bin indices.
Tensor positions_of(Twohot units, const Tensor& targets) {
  if (!units.in_real_units) return (targets * (kMiddle / kOuterBin) + kMiddle).clamp(0, kBins - 1);
  const Tensor size = targets.abs();
  const Tensor inner = (size.log1p() / kSpacing).floor().clamp_max(kMiddle - 1);
  const Tensor low = (inner * kSpacing).expm1();
  const Tensor high = ((inner + 1) * kSpacing).expm1();
  return kMiddle + targets.sign() * (inner + ((size - low) / (high - low)).clamp(0, 1));
}

Tensor plain_loss(const Tensor& logits, const Tensor& positions) {
  const Tensor distances = (positions.unsqueeze(-1) - at::arange(kBins, logits.options())).abs();
  return -((1 - distances).clamp_min(0) * logits.log_softmax(-1).unsqueeze(-2)).sum(-1);
}

Tensor fused_loss(const Tensor& logits, const Tensor& positions) {
  const Tensor x = data_of(logits);
  const Tensor losses = at::empty_like(positions);
  ParallelRows(x).run([&](RowRange rows) {
    return task(kernels::twohot_loss, rows.in(x), rows.in(positions), rows.out(losses));
  });
  return with_gradient(losses, logits, [=](const Tensor& dlosses, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    ParallelRows(x).run([&](RowRange rows) {
      return task(kernels::twohot_loss_backward, rows.in(x), rows.in(positions), rows.in(dlosses),
                  rows.out(dx));
    });
    return std::vector{dx};
  });
}

Tensor cuda_loss(const Tensor& logits, const Tensor& positions) {
  const Device* const device = &current_device();
  const Tensor x = data_of(logits);
  const Tensor losses = at::empty_like(positions);
  device->launch({cuda::TwohotLoss{.grid = grid_over(x),
                                   .logits = matrix(x),
                                   .positions = matrix(positions),
                                   .losses = matrix(losses)}});
  return with_gradient(losses, logits, [=](const Tensor& dlosses, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    device->launch({cuda::TwohotLossBackward{.grid = grid_over(x),
                                             .logits = matrix(x),
                                             .positions = matrix(positions),
                                             .dlosses = matrix(dlosses),
                                             .dlogits = matrix(dx)}});
    return std::vector{dx};
  });
}

}  // namespace

Tensor Twohot::mean(const Tensor& logits) const {
  TORCH_CHECK(logits.size(-1) == kBins, "Twohot::mean: logits are ", logits.sizes());
  if (launches(logits)) return cuda_mean(*this, logits);
  return fuses(logits) ? fused_mean(*this, logits) : plain_mean(*this, widened(logits));
}

Tensor Twohot::loss(const Tensor& logits, const Tensor& targets) const {
  TORCH_CHECK(logits.size(-1) == kBins && row_count(logits) == row_count(targets),
              "Twohot::loss: logits ", logits.sizes(), " do not match targets ", targets.sizes());
  const Tensor positions = positions_of(*this, data_of(targets));
  if (launches(logits)) return cuda_loss(logits, positions);
  return fuses(logits) ? fused_loss(logits, positions) : plain_loss(widened(logits), positions);
}

}  // namespace reverie::nn
