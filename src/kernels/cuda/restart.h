#pragma once

#include "kernels/cuda/matrix.h"

namespace reverie::kernels::cuda {

/// Puts the start in place of the state in the rows that `first` marks, and spells the latent out
/// as one-hot vectors.
struct Restart {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const bool restarts = first[row];
    across(lanes, h.width, [&](int j) { next_h.set(row, j, restarts ? start_h[j] : h(row, j)); });
    const int64_t* const chosen = restarts ? start_classes : classes + row * categoricals;
    across(lanes, categoricals, [&](int k) { next_classes[row * categoricals + k] = chosen[k]; });
    across(lanes, next_hot.width, [&](int j) {
      next_hot.set(row, j, chosen[j / class_count] == j % class_count ? 1 : 0);
    });
  }

  Grid grid;
  const bool* first;
  int categoricals;
  int class_count;
  const float* start_h;
  const int64_t* start_classes;
  Matrix h;
  const int64_t* classes;
  Matrix next_h;
  int64_t* next_classes;
  Matrix next_hot;
};

struct RestartBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const bool restarts = first[row];
    across(lanes, dh.width, [&](int j) {
      dh.set(row, j, restarts ? 0 : dnext_h(row, j));
      dstart_h.add(lanes, row, j, restarts ? dnext_h(row, j) : 0);
    });
    across(lanes, dhot.width, [&](int j) { dhot.set(row, j, restarts ? 0 : dnext_hot(row, j)); });
  }

  Grid grid;
  const bool* first;
  Matrix dnext_h;
  Matrix dnext_hot;
  Matrix dh;
  Matrix dhot;
  Sums dstart_h;
};

}  // namespace reverie::kernels::cuda
