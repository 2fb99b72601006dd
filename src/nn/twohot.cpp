#include "nn/twohot.h"

#include "kernels/softmax.h"
#include "nn/fused.h"

namespace reverie::nn {
namespace {

constexpr double kOuterBin = 20;
constexpr double kMiddle = (kBins - 1) / 2.0;

Tensor bins(const at::TensorOptions& options) {
  return ((at::arange(kBins, options.dtype(at::kDouble)) - kMiddle) * (kOuterBin / kMiddle))
      .to(options);
}

Tensor plain_mean(const Tensor& logits) {
  return (logits.softmax(-1) * bins(logits.options())).sum(-1);
}

Tensor fused_mean(const Tensor& logits) {
  const Tensor x = data_of(logits);
  const Tensor means = at::empty(x.sizes().slice(0, x.dim() - 1), at::kFloat);
  static const Tensor all_bins = bins(x.options());
  const auto* const bin_values = all_bins.const_data_ptr<float>();
  Shares(x).run([&](RowRange rows, int64_t) {
    kernels::softmax_mean(rows.in(x), bin_values, means.data_ptr<float>() + rows.begin);
  });
  return with_gradient(means, logits, [=](const Tensor& dmeans, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    Shares(x).run([&](RowRange rows, int64_t) {
      kernels::softmax_mean_backward(rows.in(x), bin_values,
                                     means.const_data_ptr<float>() + rows.begin,
                                     dmeans.const_data_ptr<float>() + rows.begin, rows.out(dx));
    });
    return std::vector{dx};
  });
}

Tensor plain_loss(const Tensor& logits, const Tensor& positions) {
  const Tensor distances = (positions.unsqueeze(-1) - at::arange(kBins, logits.options())).abs();
  return -((1 - distances).clamp_min(0) * logits.log_softmax(-1).unsqueeze(-2)).sum(-1);
}

Tensor fused_loss(const Tensor& logits, const Tensor& positions) {
  const Tensor x = data_of(logits);
  const Tensor losses = at::empty_like(positions);
  Shares(x).run([&](RowRange rows, int64_t) {
    kernels::twohot_loss(rows.in(x), rows.in(positions), rows.out(losses));
  });
  return with_gradient(losses, logits, [=](const Tensor& dlosses, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    Shares(x).run([&](RowRange rows, int64_t) {
      kernels::twohot_loss_backward(rows.in(x), rows.in(positions), rows.in(dlosses), rows.out(dx));
    });
    return std::vector{dx};
  });
}

}  // namespace

Tensor twohot_mean(const Tensor& logits) {
  TORCH_CHECK(logits.size(-1) == kBins, "twohot_mean: logits are ", logits.sizes());
  return fuses(logits) ? fused_mean(logits) : plain_mean(logits);
}

Tensor twohot_loss(const Tensor& logits, const Tensor& targets) {
  TORCH_CHECK(logits.size(-1) == kBins && row_count(logits) == row_count(targets),
              "twohot_loss: logits ", logits.sizes(), " do not match targets ", targets.sizes());
  const Tensor positions = (data_of(targets) * (kMiddle / kOuterBin) + kMiddle).clamp(0, kBins - 1);
  return fuses(logits) ? fused_loss(logits, positions) : plain_loss(logits, positions);
}

}  // namespace reverie::nn
