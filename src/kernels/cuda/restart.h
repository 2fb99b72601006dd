#pragma once

#include "kernels/cuda/matrix.h"

namespace reverie::kernels::cuda {

/// Replaces the state with the initial state in the rows where `first` is set, and expands the
/// latent to one-hot vectors.
struct Restart {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    const bool restarts = first[row];
    across(lanes, h.width, [&](auto j) {
      const auto old = h(row, j);  // So that this load need not wait for `first`.
      next_h.set(row, j, restarts ? load(start_h, j) : old);
    });
    const int64_t* const chosen = restarts ? start_classes : classes + row * categoricals;
    const auto hot = [&](int j) { return chosen[j / class_count] == j % class_count ? 1.0F : 0; };
    across(lanes, next_hot.width, [&](auto j) { next_hot.set(row, j, tabulate(j, hot)); });
    for (int k = lanes.index; k < categoricals; k += lanes.count)
      next_classes[row * categoricals + k] = chosen[k];
  }
  Type packs() const { return packed_type({h, next_h, next_hot}, {start_h}); }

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
    across(lanes, dh.width, [&](auto j) {
      const auto gradient = dnext_h(row, j);
      dh.set(row, j, restarts ? 0 : gradient);
      dstart_h.add(lanes, row, j, restarts ? gradient : 0);
    });
    across(lanes, dhot.width, [&](auto j) { dhot.set(row, j, restarts ? 0 : dnext_hot(row, j)); });
  }
  Type packs() const { return packed_type({dh, dhot, dnext_h, dnext_hot}); }

  Grid grid;
  const bool* first;
  Matrix dnext_h;
  Matrix dnext_hot;
  Matrix dh;
  Matrix dhot;
  Sums dstart_h;
};

}  // namespace reverie::kernels::cuda
