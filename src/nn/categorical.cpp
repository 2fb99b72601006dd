#include "nn/categorical.h"

#include "kernels/softmax.h"
#include "nn/fused.h"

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
  Shares(x).run([&](RowRange rows) {
    return std::bind_front(kernels::sample, rows.in(x), share,
                           noise.const_data_ptr<float>() + rows.begin, rows.out(probs),
                           classes.data_ptr<int64_t>() + rows.begin);
  });
  const auto backward = [probs, share](const Tensor& dprobs, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(probs);
    Shares(dx).run([&](RowRange rows) {
      return std::bind_front(kernels::sample_backward, rows.in(probs), share, rows.in(dprobs),
                             rows.out(dx));
    });
    return std::vector{dx};
  };
  return {.classes = classes,
          .class_count = x.size(-1),
          .probs = with_gradient(probs, logits, backward)};
}

}  // namespace

Tensor one_hot(const Tensor& classes, int64_t count) {
  // at::one_hot would read the classes back to the host, to check their range.
  return (classes.unsqueeze(-1) == at::arange(count, classes.options())).to(at::kFloat);
}

Tensor OneHot::dense() const {
  Tensor hot = nn::one_hot(classes, class_count);
  if (probs.defined()) hot = hot + (probs - probs.detach());
  return hot.flatten(1);
}

OneHot cat(std::span<const OneHot> parts) {
  std::vector<Tensor> classes;
  std::vector<Tensor> probs;
  for (const OneHot& part : parts) {
    classes.push_back(part.classes);
    probs.push_back(part.probs);
  }
  return {.classes = at::cat(classes),
          .class_count = parts[0].class_count,
          .probs = probs[0].defined() ? at::cat(probs) : Tensor()};
}

Tensor unimix(const Tensor& logits, float share) {
  return (1 - share) * logits.softmax(-1) + share / static_cast<float>(logits.size(-1));
}

OneHot sample(const Tensor& logits, const Tensor& uniform, float share) {
  TORCH_CHECK(logits.dim() == 3 && uniform.sizes() == logits.sizes().slice(0, 2), "sample: logits ",
              logits.sizes(), " do not match noise ", uniform.sizes());
  return fuses(logits) ? fused_sample(logits, uniform, share)
                       : plain_sample(logits, uniform, share);
}

OneHot sample_among(const Tensor& allowed, const Tensor& logits, const Tensor& uniform,
                    float share) {
  const Tensor even = allowed.to(at::kFloat) / allowed.sum(-1, /*keepdim=*/true);
  const Tensor probs =
      (1 - share) * logits.masked_fill(~allowed, -INFINITY).softmax(-1) + share * even;
  // Against the sum as it was rounded, so that a draw never passes the last allowed class.
  const Tensor bounds = probs.detach().cumsum(-1);
  const Tensor threshold = uniform.unsqueeze(-1) * bounds.narrow(-1, logits.size(-1) - 1, 1);
  return {.classes = (bounds <= threshold).sum(-1), .class_count = logits.size(-1), .probs = probs};
}

OneHot mode(const Tensor& logits) {
  return {.classes = logits.detach().argmax(-1), .class_count = logits.size(-1)};
}

Tensor kl_divergence(const Tensor& p, const Tensor& q) { return (p * (p / q).log()).sum({1, 2}); }

}  // namespace reverie::nn
