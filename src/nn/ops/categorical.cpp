#include "nn/ops/categorical.h"

#include <algorithm>

#include "kernels/softmax.h"
#include "nn/ops/launch.h"

namespace reverie::nn {
namespace {

OneHot plain_sample(const Tensor& logits, const Tensor& uniform, float share) {
  const int64_t count = logits.size(-1);
  const Tensor probs = unimix(logits, share);
  const Tensor bounds = probs.detach().cumsum(-1).narrow(-1, 0, count - 1);
  return {
      .classes = (bounds <= uniform.unsqueeze(-1)).sum(-1), .class_count = count, .probs = probs};
}

OneHot fused_sample(const Tensor& logits, const Tensor& uniform, float share) {
  const Tensor x = data_of(logits);
  const Tensor noise = data_of(uniform);
  const Tensor probs = at::empty_like(x);
  const Tensor classes = at::empty(noise.sizes(), at::kLong);
  ParallelRows(x).run([&](RowRange rows) {
    return task(kernels::sample, rows.in(x), share, rows.each_in(noise), rows.out(probs),
                rows.each_out<int64_t>(classes));
  });
  const auto backward = [probs, share](const Tensor& dprobs, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(probs);
    ParallelRows(dx).run([&](RowRange rows) {
      return task(kernels::sample_backward, rows.in(probs), share, rows.in(dprobs), rows.out(dx));
    });
    return std::vector{dx};
  };
  return {.classes = classes,
          .class_count = x.size(-1),
          .probs = with_gradient(probs, logits, backward)};
}

OneHot cuda_sample(const Tensor& logits, const Tensor& uniform, float share) {
  const Device* const device = &current_device();
  const Tensor x = data_of(logits);
  const Tensor noise = data_of(uniform);
  const Tensor probs = at::empty(x.sizes(), x.options().dtype(at::kFloat));
  const Tensor hot = at::empty_like(x);
  const Tensor classes = at::empty(noise.sizes(), x.options().dtype(at::kLong));
  device->launch({cuda::Sample{.grid = grid_over(x),
                               .logits = matrix(x),
                               .unimix = share,
                               .uniform = noise.const_data_ptr<float>(),
                               .probs = matrix(probs),
                               .hot = matrix(hot),
                               .classes = classes.data_ptr<int64_t>()}});
  const auto backward = [device, probs, share, options = x.options()](
                            const std::vector<Tensor>& gradients, const std::vector<bool>&) {
    const Tensor dx = at::empty(probs.sizes(), options);
    device->launch({cuda::SampleBackward{.grid = grid_over(dx),
                                         .probs = matrix(probs),
                                         .unimix = share,
                                         .dprobs = matrix(rows_of(gradients[0])),
                                         .dhot = matrix(rows_of(gradients[1])),
                                         .dlogits = matrix(dx)}});
    return std::vector{dx};
  };
  const std::vector<Tensor> outputs = with_gradients({probs, hot}, logits, backward);
  return {.classes = classes,
          .class_count = x.size(-1),
          .probs = outputs[0],
          .hot = outputs[1].flatten(1)};
}

}  // namespace

Tensor one_hot(const Tensor& classes, int64_t count) {
  // at::one_hot would read the classes back to the host, to check their range.
  return (classes.unsqueeze(-1) == at::arange(count, classes.options())).to(at::kFloat);
}

OneHot OneHot::detach() const {
  return {
      .classes = classes, .class_count = class_count, .hot = hot.defined() ? hot.detach() : hot};
}

OneHot OneHot::lean() const {
  const bool needs_probs = !hot.defined() && probs.defined() && probs.requires_grad();
  return {.classes = classes,
          .class_count = class_count,
          .probs = needs_probs ? probs : Tensor(),
          .hot = hot};
}

OneHot OneHot::rows(int64_t first, int64_t count) const {
  const auto cut = [&](const Tensor& x) { return x.defined() ? x.narrow(0, first, count) : x; };
  return {
      .classes = cut(classes), .class_count = class_count, .probs = cut(probs), .hot = cut(hot)};
}

Tensor OneHot::dense() const {
  if (hot.defined()) return widened(hot);
  const Tensor values = nn::one_hot(classes, class_count);
  return (probs.defined() ? values + (probs - probs.detach()) : values).flatten(1);
}

OneHot cat(std::span<const OneHot> parts) {
  const int64_t count = parts[0].class_count;
  const bool has_probs = std::ranges::any_of(parts, [](auto& z) { return z.probs.defined(); });
  const bool has_hot = std::ranges::any_of(parts, [](auto& z) { return z.hot.defined(); });
  std::vector<Tensor> classes;
  std::vector<Tensor> probs;
  std::vector<Tensor> hot;
  for (const OneHot& z : parts) {
    classes.push_back(z.classes);
    if (has_hot) hot.push_back(z.hot.defined() ? z.hot : z.dense());
    if (!has_probs) continue;
    probs.push_back(z.probs.defined()
                        ? z.probs
                        : at::zeros({z.classes.size(0), z.classes.size(1), count}, floats()));
  }
  return {.classes = at::cat(classes),
          .class_count = count,
          .probs = has_probs ? at::cat(probs) : Tensor(),
          .hot = has_hot ? at::cat(hot) : Tensor()};
}

Tensor unimix(const Tensor& logits, float share) {
  // libtorch's softmax is slow on short rows. Running the fused sampler and discarding its sample
  // is much faster.
  if (fuses(logits)) return fused_sample(logits, at::zeros_like(logits.select(-1, 0)), share).probs;
  return (1 - share) * widened(logits).softmax(-1) + share / static_cast<float>(logits.size(-1));
}

OneHot sample(const Tensor& logits, const Tensor& uniform, float share) {
  TORCH_CHECK(logits.dim() == 3 && uniform.sizes() == logits.sizes().slice(0, 2), "sample: logits ",
              logits.sizes(), " do not match noise ", uniform.sizes());
  if (launches(logits)) return cuda_sample(logits, uniform, share);
  return fuses(logits) ? fused_sample(logits, uniform, share)
                       : plain_sample(logits, uniform, share);
}

OneHot sample_among(const Tensor& allowed, const Tensor& logits, const Tensor& uniform,
                    float share) {
  const Tensor even = allowed.to(at::kFloat) / allowed.sum(-1, /*keepdim=*/true);
  const Tensor probs =
      (1 - share) * widened(logits).masked_fill(~allowed, -INFINITY).softmax(-1) + share * even;
  // Scale the noise by the rounded total, so that a sample never lands past the last allowed class.
  const Tensor bounds = probs.detach().cumsum(-1);
  const Tensor threshold = uniform.unsqueeze(-1) * bounds.narrow(-1, logits.size(-1) - 1, 1);
  return {.classes = (bounds <= threshold).sum(-1), .class_count = logits.size(-1), .probs = probs};
}

OneHot mode(const Tensor& logits) {
  return {.classes = logits.detach().argmax(-1), .class_count = logits.size(-1)};
}

Tensor kl_divergence(const Tensor& p, const Tensor& q) { return (p * (p / q).log()).sum({1, 2}); }

}  // namespace reverie::nn
