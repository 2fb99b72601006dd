#pragma once

#include "kernels/cuda/norm.h"

namespace reverie::kernels::cuda {

/// Samples from a normal distribution with mean tanh(centre) and standard deviation
/// least + (1 − least)·σ(wideness + 2).
struct SampleNormal {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    across(lanes, centre.width, [&](int j) {
      const float middle = tanhf(centre(row, j));
      const float spread = least + (1 - least) * sigmoid(wideness(row, j) + 2);
      mean.set(row, j, middle);
      deviation.set(row, j, spread);
      values.set(row, j, middle + spread * noise(row, j));
    });
  }

  Grid grid;
  Matrix centre;
  Matrix wideness;
  Matrix noise;
  float least;
  Matrix mean;
  Matrix deviation;
  Matrix values;
};

struct SampleNormalBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    across(lanes, centre.width, [&](int j) {
      const float middle = tanhf(centre(row, j));
      const float open = sigmoid(wideness(row, j) + 2);
      const float dspread = ddeviation(row, j) + dvalues(row, j) * noise(row, j);
      dcentre.set(row, j, (dmean(row, j) + dvalues(row, j)) * (1 - middle * middle));
      dwideness.set(row, j, dspread * (1 - least) * open * (1 - open));
    });
  }

  Grid grid;
  Matrix centre;
  Matrix wideness;
  Matrix noise;
  float least;
  Matrix dmean;
  Matrix ddeviation;
  Matrix dvalues;
  Matrix dcentre;
  Matrix dwideness;
};

}  // namespace reverie::kernels::cuda
