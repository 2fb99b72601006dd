#include "agents/cloning/examples.h"

#include "nn/runtime/device.h"

namespace reverie::cloning {

Tensor mean_over(const Tensor& counts, const Tensor& x) {
  if (!counts.defined()) return x.mean();
  return (counts * x).mean() / nn::average_over_learners(counts.mean()).clamp_min(1e-12);
}

}  // namespace reverie::cloning
