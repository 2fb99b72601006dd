#pragma once

#include <cstddef>

namespace reverie::kernels {

void tanh_values(size_t count, const float* x, float* y);
/// Computes the input's gradient from the outputs `y` and their gradient `dy`.
void tanh_backward(size_t count, const float* y, const float* dy, float* dx);

}  // namespace reverie::kernels
