#include "nn/optimizer.h"

#include <ATen/ops/_foreach_lerp.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/pow.h>

#include <algorithm>
#include <numeric>

#include "kernels/adam.h"
#include "nn/ops/launch.h"
#include "nn/ops/squares.h"

namespace reverie::nn {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kLeastNorm = 1e-3;  // So that a tensor of zeros can learn under adaptive clipping.

/// Every parameter starts on a cache line.
constexpr int64_t kLine = 16;
constexpr int64_t kPage = 1024;  // Buffers are whole pages, so threads can split their norm.
int64_t padded(const Tensor& parameter) { return (parameter.numel() + kLine - 1) / kLine * kLine; }

Tensor squared_norm(const Tensor& x) {
  constexpr int64_t kMostInOneTask = 1 << 18;
  if (!fuses(x)) return x.dot(x);
  if (x.numel() <= kMostInOneTask) return sum_of_squares(x.unsqueeze(0))[0];
  return sum_of_squares(x.view({-1, std::gcd(x.numel(), kPage)})).sum();
}

Tensor owners_of_lines(const NamedTensors& parameters, int64_t count) {
  Array owners(DType::kInt64, {count / kLine});
  int64_t* next = owners.values<int64_t>().data();
  for (int64_t i = 0; const auto& [name, parameter] : parameters)
    next = std::fill_n(next, padded(parameter) / kLine, i++);
  return to_tensor(owners);
}

}  // namespace

Optimizer::Optimizer(NamedTensors parameters, OptimizerOptions options)
    : parameters_(std::move(parameters)), options_(options) {
  int64_t count = 0;
  for (const auto& [name, parameter] : parameters_) count += padded(parameter);
  count = (count + kPage - 1) / kPage * kPage;
  for (Tensor* flat : {&values_, &gradients_, &first_moments_, &second_moments_}) {
    *flat = at::zeros({count}, floats());
  }
  learning_rate_ = at::zeros({}, floats().dtype(at::kDouble));
  steps_ = at::zeros({}, floats().dtype(at::kLong));
  skipped_ = at::zeros({}, floats().dtype(at::kLong));
  skipped_in_a_row_ = at::zeros({}, floats().dtype(at::kLong));
  norm_ = at::zeros({}, floats());
  scale_ = at::full({}, 1, floats());
  if (options_.adaptive_clip && !values_.is_cpu()) owners_ = owners_of_lines(parameters_, count);
  if (options_.scales_loss) loss_scale_.emplace(options_.largest_loss_scale);

  const NamedTensors values = split(values_);
  const NamedTensors gradients = split(gradients_);
  for (const auto& [name, parameter] : parameters_) {
    parameter.set_data(values.at(name).copy_(parameter.detach()));
    parameter.mutable_grad() = gradients.at(name);
  }
}

NamedTensors Optimizer::split(const Tensor& flat) const {
  NamedTensors views;
  int64_t offset = 0;
  for (const auto& [name, parameter] : parameters_) {
    views[name] = flat.narrow(0, offset, parameter.numel()).view(parameter.sizes());
    offset += padded(parameter);
  }
  return views;
}

void Optimizer::backward(const Tensor& loss, bool keep_graph) {
  std::vector<Tensor> own;
  own.reserve(parameters_.size());
  for (const auto& [name, parameter] : parameters_) own.push_back(parameter);
  gradients_.zero_();
  const Tensor scaled = loss_scale_ ? loss * loss_scale_->factor() : loss;
  scaled.backward({}, keep_graph, /*create_graph=*/false, own);
}

void Optimizer::step() {
  if (loss_scale_) gradients_.div_(loss_scale_->factor());
  average_over_learners(gradients_);
  norm_ = squared_norm(gradients_).sqrt();
  if (options_.clip) scale_ = (*options_.clip / (norm_ + 1e-6)).clamp_max(1);
  if (options_.adaptive_clip) clip_each_tensor(*options_.adaptive_clip);
  const Tensor finite = norm_.isfinite();
  steps_.add_(finite);
  const Tensor skips = finite.logical_not();
  skipped_.add_(skips);
  skipped_in_a_row_.add_(skips).mul_(skips);
  if (loss_scale_) loss_scale_->adapt(finite);

  const Tensor steps = steps_.to(at::kDouble);
  const Tensor step_size = warmed_rate() / (1 - at::pow(kBeta1, steps));
  const Tensor correction = 1 - at::pow(kBeta2, steps);
  if (launches(values_)) {
    cuda_step(finite, step_size, correction);
  } else if (fuses(values_)) {
    fused_step(finite, step_size, correction);
  } else {
    plain_step(finite, step_size, correction);
  }
}

void Optimizer::clip_each_tensor(double share) const {
  const Tensor sizes = norms();
  const Tensor limits = share * sizes.select(1, 1).clamp_min(kLeastNorm);
  const Tensor excess = (scale_ * sizes.select(1, 0) / limits).clamp_min(1);
  if (owners_.defined()) {
    gradients_.view({-1, kLine}).div_(excess.index_select(0, owners_).unsqueeze(1));
    return;
  }
  for (int64_t i = 0; const auto& [name, parameter] : parameters_)
    parameter.grad().div_(excess[i++]);
}

Tensor Optimizer::norms() const {
  std::vector<Tensor> all;
  for (const auto& [name, parameter] : parameters_)
    all.insert(all.end(), {parameter.grad().flatten(), parameter.detach().flatten()});
  if (!values_.is_cpu()) return at::stack(at::_foreach_norm(all)).view({-1, 2});
  for (Tensor& x : all) x = squared_norm(x);  // A CPU's norm is slower, and sums less exactly.
  return at::stack(all).sqrt().view({-1, 2});
}

Tensor Optimizer::warmed_rate() const {
  if (options_.warmup_steps == 0) return learning_rate_;
  return learning_rate_ * ((steps_ - 1).to(at::kDouble) / options_.warmup_steps).clamp(0, 1);
}

void Optimizer::plain_step(const Tensor& finite, const Tensor& step_size,
                           const Tensor& correction) {
  const Tensor g = gradients_ * scale_;
  const Tensor v = kBeta2 * second_moments_ + (1 - kBeta2) * g * g;
  const Tensor size = (v / correction).sqrt() + options_.epsilon;
  const Tensor m = kBeta1 * first_moments_ + (1 - kBeta1) * (options_.laprop ? g / size : g);
  const Tensor moved = values_ - (options_.laprop ? step_size * m : step_size * m / size);
  first_moments_.copy_(at::where(finite, m, first_moments_));
  second_moments_.copy_(at::where(finite, v, second_moments_));
  values_.copy_(at::where(finite, moved, values_));
}

void Optimizer::fused_step(const Tensor& finite, const Tensor& step_size,
                           const Tensor& correction) {
  const auto step = [options = options_](const bool* is_finite, const float* scale,
                                         const double* size, const double* second, size_t count,
                                         auto... buffers) {
    if (!*is_finite) return;
    kernels::adam({.gradient_scale = *scale,
                   .first_rate = 1 - kBeta1,
                   .second_rate = 1 - kBeta2,
                   .step_size = static_cast<float>(*size),
                   .second_correction = static_cast<float>(*second),
                   .epsilon = static_cast<float>(options.epsilon),
                   .laprop = options.laprop},
                  count, buffers...);
  };
  ParallelRows(values_.numel(), 1).run([&](RowRange some) {
    return task(step, reading<bool>(finite), reading(scale_), reading<double>(step_size),
                reading<double>(correction), some.end - some.begin, some.each_in(gradients_),
                some.each_out(first_moments_), some.each_out(second_moments_),
                some.each_out(values_));
  });
}

void Optimizer::cuda_step(const Tensor& finite, const Tensor& step_size, const Tensor& correction) {
  current_device().launch({cuda::Adam{.grid = {values_.numel(), 1},
                                      .first_rate = 1 - kBeta1,
                                      .second_rate = 1 - kBeta2,
                                      .epsilon = static_cast<float>(options_.epsilon),
                                      .laprop = options_.laprop,
                                      .is_finite = finite.const_data_ptr<bool>(),
                                      .gradient_scale = scale_.const_data_ptr<float>(),
                                      .step_size = step_size.const_data_ptr<double>(),
                                      .second_correction = correction.const_data_ptr<double>(),
                                      .gradients = gradients_.const_data_ptr<float>(),
                                      .first = first_moments_.data_ptr<float>(),
                                      .second = second_moments_.data_ptr<float>(),
                                      .values = values_.data_ptr<float>()}});
}

Scalars Optimizer::metrics(const std::string& prefix) const {
  const Tensor largest = gradients_.abs().max() * scale_;
  Scalars scalars = {{prefix + "_gradients_global_norm", norm_.item<double>()},
                     {prefix + "_gradients_maxabs_after_clipping", largest.item<double>()},
                     {prefix + "_learning_rate", warmed_rate().item<double>()},
                     {prefix + "_skipped_steps", skipped_.item<double>()}};
  if (loss_scale_) scalars[prefix + "_loss_scale"] = loss_scale_->factor().item<double>();
  return scalars;
}

NamedTensors Optimizer::state(const std::string& prefix) const {
  NamedTensors state = {{prefix + ".steps", steps_}, {prefix + ".skipped_steps", skipped_}};
  for (const auto& [name, moment] : split(first_moments_)) state[name + ".first_moment"] = moment;
  for (const auto& [name, moment] : split(second_moments_)) state[name + ".second_moment"] = moment;
  if (loss_scale_) state.merge(loss_scale_->state(prefix));
  return state;
}

void move_towards(const NamedTensors& averages, const NamedTensors& latest, double share) {
  std::vector<Tensor> moved;
  std::vector<Tensor> targets;
  for (const auto& [name, average] : averages) {
    moved.push_back(average);
    targets.push_back(latest.at(name).detach());
  }
  at::_foreach_lerp_(moved, targets, share);
}

void restore_optimizers(NamedTensors state, const Arrays& stored) {
  const auto is_scale = [](const std::string& name) {
    return name.find(".loss_scale") != std::string::npos;
  };
  std::erase_if(
      state, [&](auto& entry) { return is_scale(entry.first) && !stored.contains(entry.first); });
  for (const auto& [name, array] : stored) {
    if (is_scale(name)) state.try_emplace(name, to_tensor(array));
  }
  assign(state, stored);
}

}  // namespace reverie::nn
