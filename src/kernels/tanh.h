#pragma once

#include <cstddef>

namespace reverie::kernels {

void tanh_values(size_t count, const float* x, float* y);
/// From the outputs `y` and their gradient.
void tanh_backward(size_t count, const float* y, const float* dy, float* dx);

}  // namespace reverie::kernels
