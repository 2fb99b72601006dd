#include "nn/ops/gate.h"

#include "nn/ops/saved_norm.h"

namespace reverie::nn {
namespace {

Tensor plain_gate(const Tensor& x, const Tensor& h) {
  const std::vector<Tensor> thirds = x.chunk(3, -1);
  const Tensor candidate = (thirds[0].sigmoid() * thirds[1]).tanh();
  const Tensor update = (thirds[2] - 1).sigmoid();
  return update * candidate + (1 - update) * h;
}

Tensor fused_gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  const SavedNorm saved(x, norm);
  const Tensor old = data_of(h);
  const Tensor next = at::empty_like(old);
  ParallelRows(x).run([&](RowRange rows) {
    return task(kernels::gru_gate, rows.in(saved.x), saved.read_norm(), rows.in(old),
                rows.out(next));
  });
  const auto backward = [saved, old](const Tensor& dnext, const std::vector<bool>&) {
    const Tensor dh = at::empty_like(old);
    std::vector<Tensor> gradients = saved.backward([&](RowRange rows, kernels::Out dx, auto dnorm) {
      return task(kernels::gru_gate_backward, rows.in(saved.x), saved.read_norm(), rows.in(old),
                  rows.in(dnext), dx, rows.out(dh), dnorm);
    });
    gradients.push_back(dh);
    return gradients;
  };
  return with_gradient(next, {x, norm.gain.value, norm.shift.value, h}, backward);
}

Tensor cuda_gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  const Device* const device = &current_device();
  const SavedNorm saved(x, norm);
  const Tensor old = data_of(h);
  const cuda::Grid grid = packed_grid_over(h);
  const Tensor next = new_activation(h);
  device->launch({cuda::GruGate{.grid = grid,
                                .x = matrix(saved.x),
                                .norm = saved.norm(),
                                .h = matrix(old),
                                .next = matrix(next)}});
  const auto backward = [=](const std::vector<Tensor>& dnext, const std::vector<bool>& needed) {
    const Tensor dx = at::empty_like(saved.x);
    const Tensor dh = at::empty_like(old);
    cuda::Grid narrow = grid;
    narrow.lanes = std::min(grid.lanes, cuda::kMostLanesOf<cuda::GruGateBackward>);
    device->launch({cuda::GruGateBackward{.grid = narrow,
                                          .x = matrix(saved.x),
                                          .norm = saved.norm(),
                                          .h = matrix(old),
                                          .dnext = matrix(rows_of(dnext[0])),
                                          .dh = matrix(dh),
                                          .out = saved.gradients(dx, grid, needed)}});
    return std::vector{dx, Tensor(), Tensor(), dh};
  };
  return with_gradients(next, {x, norm.gain.value, norm.shift.value, h}, backward)[0];
}

Tensor fused_block_gate(const Tensor& input, const Tensor& bias, const Tensor& h, int64_t groups) {
  const Tensor x = data_of(input);
  const Tensor offsets = data_of(bias);
  const Tensor old = data_of(h);
  const Tensor next = at::empty_like(old);
  ParallelRows(x).run([&](RowRange rows) {
    return task(kernels::block_gate, rows.in(x), reading(offsets), groups, rows.in(old),
                rows.out(next));
  });
  return with_gradient(next, {input, bias, h}, [=](const Tensor& dnext, const std::vector<bool>&) {
    const Tensor dx = at::empty_like(x);
    const Tensor dh = at::empty_like(old);
    const Tensor dbias = ParallelRows(x).sum(x.size(-1), [&](RowRange rows, kernels::Out sums) {
      return task(kernels::block_gate_backward, rows.in(x), reading(offsets), groups, rows.in(old),
                  rows.in(dnext), rows.out(dx), rows.out(dh), pointer_to(sums));
    });
    return std::vector{dx, dbias, dh};
  });
}

Tensor cuda_block_gate(const Tensor& input, const Weight& bias, const Tensor& h, int64_t groups) {
  const Device* const device = &current_device();
  const Tensor x = data_of(input);
  const Tensor offsets = data_of(bias.value);
  const Tensor old = data_of(h);
  const cuda::Grid grid = packed_grid_over(h);
  const auto group_size = static_cast<int>(h.size(-1) / groups);
  const Tensor next = new_activation(h);
  device->launch({cuda::BlockGate{.grid = grid,
                                  .x = matrix(x),
                                  .bias = offsets.const_data_ptr<float>(),
                                  .group_size = group_size,
                                  .h = matrix(old),
                                  .next = matrix(next)}});
  const auto backward = [=, repeats = bias.repeats](const std::vector<Tensor>& dnext,
                                                    const std::vector<bool>& needed) {
    const Tensor dx = at::empty_like(x);
    const Tensor dh = at::empty_like(old);
    device->launch(
        {cuda::BlockGateBackward{.grid = grid,
                                 .x = matrix(x),
                                 .bias = offsets.const_data_ptr<float>(),
                                 .group_size = group_size,
                                 .h = matrix(old),
                                 .dnext = matrix(rows_of(dnext[0])),
                                 .dx = matrix(dx),
                                 .dh = matrix(dh),
                                 .dbias = needed[1] ? repeats->sums(grid) : cuda::Sums()}});
    return std::vector{dx, Tensor(), dh};
  };
  return with_gradients(next, {input, bias.value, h}, backward)[0];
}

}  // namespace

Tensor gru_gate(const Tensor& x, const Norm& norm, const Tensor& h) {
  TORCH_CHECK(!norm.is_rms && x.size(-1) == norm.width() && x.size(-1) == 3 * h.size(-1) &&
                  row_count(x) == row_count(h),
              "gru_gate: ", x.sizes(), " does not fit the norm and the state ", h.sizes());
  if (launches(x)) return cuda_gru_gate(x, repeated(norm), h);
  return fuses(x) ? fused_gru_gate(x, norm, h) : plain_gate(norm(widened(x)), h);
}

Tensor block_gate(const Tensor& x, const Weight& bias, const Tensor& h, int64_t groups) {
  TORCH_CHECK(x.size(-1) == bias.value.numel() && x.size(-1) == 3 * h.size(-1) &&
                  h.size(-1) % groups == 0 && row_count(x) == row_count(h),
              "block_gate: ", x.sizes(), " does not fit the bias and the state ", h.sizes());
  if (launches(x)) return cuda_block_gate(x, with_repeats(bias), h, groups);
  if (fuses(x)) return fused_block_gate(x, bias.value, h, groups);
  const Tensor biased = widened(x) + bias.value;
  return plain_gate(biased.unflatten(-1, {groups, -1}), h.unflatten(-1, {groups, -1})).flatten(-2);
}

}  // namespace reverie::nn
