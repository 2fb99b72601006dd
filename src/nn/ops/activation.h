#pragma once

#include "nn/tensor.h"

namespace reverie::nn {

Tensor tanh(const Tensor& x);

}  // namespace reverie::nn
