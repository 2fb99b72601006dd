#include "nn/ops/restart.h"

#include "nn/ops/launch.h"
#include "nn/ops/repeats.h"

namespace reverie::nn {

Restart::Restart(const Tensor& h, OneHot z)
    : h_(launches(h) ? with_repeats({h}) : Weight{h}), z_(std::move(z)) {}

std::pair<Tensor, OneHot> Restart::operator()(const Tensor& first, const Tensor& h,
                                              const OneHot& z) const {
  return launches(h) ? launch(first, h, z) : plain(first.unsqueeze(1), h, z);
}

std::pair<Tensor, OneHot> Restart::plain(const Tensor& first, const Tensor& h,
                                         const OneHot& z) const {
  return {at::where(first, h_.value, h),
          {.classes = at::where(first, z_.classes, z.classes),
           .class_count = z_.class_count,
           .probs = z.probs.defined() ? z.probs.masked_fill(first.unsqueeze(-1), 0) : z.probs}};
}

std::pair<Tensor, OneHot> Restart::launch(const Tensor& first, const Tensor& h,
                                          const OneHot& z) const {
  TORCH_CHECK(z.hot.defined() || !z.probs.defined(), "restart: no CUDA kernel drew this latent");
  const Device* const device = &current_device();
  const int64_t rows = first.size(0);
  const Tensor marks = data_of(first);
  const Tensor old = h.size(0) == rows ? h : h.expand({rows, -1});
  const Tensor classes = z.classes.expand({rows, -1}).contiguous();
  const Tensor start_classes = z_.classes.contiguous();
  const Tensor next_h = new_activation(old);
  const Tensor next_classes = at::empty_like(classes);
  const Tensor next_hot = at::empty({rows, z.width()}, next_h.options());
  const auto grid = cuda::Grid::of_packs(rows, std::max(h.size(1), z.width()));
  device->launch({cuda::Restart{.grid = grid,
                                .first = marks.const_data_ptr<bool>(),
                                .categoricals = static_cast<int>(classes.size(1)),
                                .class_count = static_cast<int>(z.class_count),
                                .start_h = h_.value.const_data_ptr<float>(),
                                .start_classes = start_classes.const_data_ptr<int64_t>(),
                                .h = matrix(rows_of(old)),
                                .classes = classes.const_data_ptr<int64_t>(),
                                .next_h = matrix(next_h),
                                .next_classes = next_classes.data_ptr<int64_t>(),
                                .next_hot = matrix(next_hot)}});

  const auto backward = [=, start = h_.repeats, width = h.size(1), options = next_h.options()](
                            const std::vector<Tensor>& dnext, const std::vector<bool>& needed) {
    const Tensor dh = at::empty({rows, width}, options);
    const Tensor dhot =
        needed[2] && dnext[1].defined() ? at::empty(dnext[1].sizes(), options) : Tensor();
    device->launch(
        {cuda::RestartBackward{.grid = grid,
                               .first = marks.const_data_ptr<bool>(),
                               .dnext_h = matrix(rows_of(dnext[0])),
                               .dnext_hot = matrix(rows_of(dnext[1])),
                               .dh = matrix(dh),
                               .dhot = matrix(dhot),
                               .dstart_h = needed[0] ? start->sums(grid) : cuda::Sums()}});
    return std::vector{Tensor(), dh, dhot};
  };
  const auto next = with_gradients({next_h, next_hot}, {h_.value, old, z.hot}, backward);
  return {next[0], {.classes = next_classes, .class_count = z.class_count, .hot = next[1]}};
}

}  // namespace reverie::nn
