#pragma once

#include <gtest/gtest.h>

#include "base/random.h"
#include "nn/runtime/compute.h"
#include "nn/tensor.h"

namespace reverie::testing {

using nn::Kernels;
using nn::Tensor;

/// New values at each call, and the same ones in each test.
class Random {
 public:
  Tensor normal(const Shape& shape) { return draw(normal_noise, shape); }
  Tensor uniform(const Shape& shape) { return draw(uniform_noise, shape); }

 private:
  Tensor draw(auto noise, const Shape& shape) {
    return nn::to_tensor(noise(++calls_, 1, 1, element_count(shape))).view(shape);
  }

  uint64_t calls_ = 0;
};

inline double number(const Tensor& x) { return x.item<double>(); }

/// ‖actual − expected‖ ≤ tolerance·‖expected‖ + slack. NaN fails.
inline ::testing::AssertionResult close(const Tensor& actual, const Tensor& expected,
                                        double tolerance, double slack = 0) {
  if (actual.sizes() != expected.sizes()) {
    return ::testing::AssertionFailure() << actual.sizes() << " is not " << expected.sizes();
  }
  const double error = number((actual.to(at::kDouble) - expected).norm());
  const double size = number(expected.to(at::kDouble).norm());
  if (error <= tolerance * size + slack) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "an error of " << error << " in a norm of " << size;
}

inline std::string name_of(Kernels kernels) {
  return kernels == Kernels::kFused ? "fused" : "plain";
}

}  // namespace reverie::testing
