#include "nn/ops/repeats.h"

#include <utility>

#include "nn/ops/fused.h"
#include "nn/ops/matmul.h"
#include "nn/runtime/precision.h"

namespace reverie::nn {

const Tensor& Repeats::narrowed() {
  if (!narrowed_.defined()) narrowed_ = nn::narrowed(values_);
  return narrowed_;
}

const Tensor& Repeats::transposed(const Term& term) {
  Tensor& copy = transposed_[{term.first_row, term.width}];
  if (!copy.defined()) copy = term.rows_of(values_).t().contiguous();
  return copy;
}

void Repeats::add(const Term& term, const Tensor& dy) {
  constexpr int64_t kTallEnough = 128;
  if (!gradient_.defined()) gradient_ = at::zeros(values_.sizes(), values_.options());
  if (dy.is_cpu() && dy.size(0) >= kTallEnough) return term.add_weight_gradient(dy, gradient_);
  Waiting& waiting = waiting_[{term.first_row, term.width}];
  waiting.x.push_back(term.x);
  waiting.dy.push_back(dy);
  waiting.groups = term.groups;
}

kernels::cuda::Sums Repeats::sums(const kernels::cuda::Grid& grid) {
  Tensor& sums = sums_[grid.teams];
  const bool are_new = !sums.defined();
  if (are_new) sums = at::empty({grid.teams, values_.numel()}, values_.options());
  return {
      .data = sums.data_ptr<float>(), .width = static_cast<int>(sums.size(1)), .are_new = are_new};
}

Tensor Repeats::take_gradient() {
  for (const auto& [rows, waiting] : std::exchange(waiting_, {})) {
    const Term term{.x = join_rows(waiting.x),
                    .first_row = rows.first,
                    .width = rows.second,
                    .groups = waiting.groups};
    term.add_weight_gradient(join_rows(waiting.dy), gradient_);
  }
  const auto add_sum = [&](const Tensor& rows) {
    const Tensor sum = rows.sum(0, /*keepdim=*/false, at::kFloat).view(values_.sizes());
    gradient_ = gradient_.defined() ? gradient_ + sum : sum;
  };
  if (!waiting_rows_.empty()) add_sum(join_rows(std::exchange(waiting_rows_, {})));
  for (const auto& [teams, sums] : std::exchange(sums_, {})) add_sum(sums);
  transposed_.clear();
  return std::exchange(gradient_, {});
}

Weight with_repeats(const Weight& weight) {
  // On a CPU, a vector gains nothing from Repeats: its gradients are summed as they arrive.
  const bool gains = weight.value.defined() && fuses_product(weight.value) &&
                     (weight.value.dim() == 2 || !weight.value.is_cpu());
  if (weight.repeats || !gains) return weight;
  const Tensor values = data_of(weight.value);
  const auto repeats = std::make_shared<Repeats>(values);
  // Autograd reaches this node only after all the uses. Fused operations leave their gradients in
  // `repeats`, and reference implementations send theirs through autograd, in `sent`.
  const auto backward = [repeats](const Tensor& sent, const std::vector<bool>&) {
    const Tensor left = repeats->take_gradient();
    if (!left.defined() || !sent.defined()) return std::vector{left.defined() ? left : sent};
    return std::vector{left + sent};
  };
  return {.value = with_final_gradient(values, weight.value, backward), .repeats = repeats};
}

}  // namespace reverie::nn
