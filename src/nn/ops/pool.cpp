#include "nn/ops/pool.h"

#include <ATen/ops/max_pool2d.h>

#include "nn/ops/launch.h"

namespace reverie::nn {
namespace {

Tensor cuda_max_pool(const Tensor& images) {
  const Device* const device = &current_device();
  const Tensor large = data_of(images);
  const Tensor small = at::empty(
      {large.size(0), large.size(1) / 2, large.size(2) / 2, large.size(3)}, large.options());
  const Tensor winners = at::empty_like(small);
  const cuda::Grid grid = packed_grid_over(small);
  const auto width = static_cast<int>(small.size(2));
  device->launch({cuda::MaxPool{.grid = grid,
                                .small_width = width,
                                .large = matrix(large),
                                .small = matrix(small),
                                .winners = matrix(winners)}});
  const auto backward = [=, sizes = large.sizes().vec()](const Tensor& dsmall,
                                                         const std::vector<bool>&) {
    const Tensor dlarge = at::empty(sizes, dsmall.options());
    device->launch({cuda::MaxPoolBackward{.grid = grid,
                                          .small_width = width,
                                          .winners = matrix(winners),
                                          .dsmall = matrix(dsmall),
                                          .dlarge = matrix(dlarge)}});
    return std::vector{dlarge};
  };
  return with_gradient(small, images, backward);
}

}  // namespace

Tensor max_pool(const Tensor& images) {
  TORCH_CHECK(images.dim() == 4 && images.size(1) % 2 == 0 && images.size(2) % 2 == 0,
              "max_pool: cannot halve ", images.sizes());
  if (launches(images)) return cuda_max_pool(images);
  return at::max_pool2d(images.permute({0, 3, 1, 2}), {2, 2}).permute({0, 2, 3, 1});
}

}  // namespace reverie::nn
