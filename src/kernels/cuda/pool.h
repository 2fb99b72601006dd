#pragma once

#include "kernels/cuda/matrix.h"

namespace reverie::kernels::cuda {

/// Returns the index of the large image's pixel at one `corner` (0 to 3) of the 2×2 block that the
/// pixel `small` pools.
REVERIE_HOST_DEVICE inline int64_t pooled_pixel(int64_t small, int small_width, int corner) {
  return 4 * small - 2 * (small % small_width) + corner / 2 * 2 * small_width + corner % 2;
}

/// Takes the maximum of each 2×2 block of pixels, with one row for each pixel. The first pixel wins
/// a tie, and NaN beats any number.
struct MaxPool {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    across(lanes, small.width, [&](auto j) {
      auto best = large(pooled_pixel(row, small_width, 0), j);
      decltype(best) winner = 0;
      for (int corner = 1; corner < 4; ++corner) {
        const auto x = large(pooled_pixel(row, small_width, corner), j);
        const auto wins = [](float a, float b) { return a > b || a != a; };
        winner = each([&](float w, float a, float b) { return wins(a, b) ? corner : w; }, winner, x,
                      best);
        best = each([&](float a, float b) { return wins(a, b) ? a : b; }, x, best);
      }
      small.set(row, j, best);
      winners.set(row, j, winner);
    });
  }
  Type packs() const { return packed_type({large, small, winners}); }

  Grid grid;
  int small_width;  // In pixels.
  Matrix large;
  Matrix small;
  Matrix winners;
};

struct MaxPoolBackward {
  template <class Lanes>
  REVERIE_HOST_DEVICE void operator()(const Lanes& lanes, int64_t row) const {
    across(lanes, dsmall.width, [&](auto j) {
      const auto winner = winners(row, j);
      const auto gradient = dsmall(row, j);
      for (int corner = 0; corner < 4; ++corner) {
        const auto share = [&](float w, float g) { return static_cast<int>(w) == corner ? g : 0; };
        dlarge.set(pooled_pixel(row, small_width, corner), j, each(share, winner, gradient));
      }
    });
  }
  Type packs() const { return packed_type({winners, dsmall, dlarge}); }

  Grid grid;
  int small_width;
  Matrix winners;
  Matrix dsmall;
  Matrix dlarge;
};

}  // namespace reverie::kernels::cuda
