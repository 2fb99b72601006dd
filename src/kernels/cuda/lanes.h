#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/cuda/pack.h"

/// A GPU kernel is a struct of arguments, with a `grid` and a body for one row:
///
///     void operator()(const auto& lanes, int64_t row) const;
///
/// A team of lanes works on the row together. `lanes` gives this lane's `index`, their `count`, the
/// `team`'s number, and the `sum` and `max` of a value over the team, which all lanes must ask for
/// together. On a GPU the lanes are CUDA threads; the tests run the same bodies on the CPU.
///
/// A kernel whose `packs()` names a type gets lanes whose `Column` is eight wide; see pack.h.
///
/// A lane reads back only what it has written itself. There are no atomics, so a result has the
/// same bits every time.
namespace reverie::kernels::cuda {

constexpr int kMostLanes = 512;
/// With fewer, each lane may have more registers.
template <class Kernel>
constexpr int kMostLanesOf = kMostLanes;

/// How a kernel's rows are shared out. Team t takes rows t, t + teams, and so on.
struct Grid {
  Grid(int64_t row_count, int64_t width, int64_t most_each = 8) : rows(row_count) {
    constexpr int64_t kThreads = 1 << 18;  // About as many as a large GPU runs at once.
    // A small launch waits for its slowest lane. A large one spends less on sums with fewer lanes.
    const int64_t columns_each = std::clamp<int64_t>(rows * width / kThreads, 1, most_each);
    const auto wanted = std::clamp<uint64_t>(width / columns_each, 1, kMostLanes);
    lanes = static_cast<int>(std::bit_ceil(wanted));
    teams = static_cast<int>(std::clamp<int64_t>(rows, 1, kThreads / lanes));
  }

  /// For a kernel that takes packs where it can. It is right for single columns too.
  static Grid of_packs(int64_t rows, int64_t width) {
    return width % kPack == 0 ? Grid(rows, width / kPack, 1) : Grid(rows, width);
  }

  int64_t rows;
  int teams;
  int lanes;  // A power of two.
};

/// One lane's whole part in a launch.
template <class Kernel, class Lanes>
REVERIE_HOST_DEVICE void run_lane(Kernel kernel, const Lanes& lanes) {
  for (int64_t row = lanes.team; row < kernel.grid.rows; row += kernel.grid.teams)
    kernel(lanes, row);
}

/// Calls `use(column)` for this lane's share of the columns.
template <class Lanes, class Use>
REVERIE_HOST_DEVICE void across(const Lanes& lanes, int width, const Use& use) {
  using Column = Lanes::Column;
  for (int j = lanes.index * kCountOf<Column>; j < width; j += lanes.count * kCountOf<Column>)
    use(Column{j});
}

/// Of `term(column)` over all the columns.
template <class Lanes, class Term>
REVERIE_HOST_DEVICE float sum_across(const Lanes& lanes, int width, const Term& term) {
  float own = 0;
  across(lanes, width, [&](auto column) { own += total(term(column)); });
  return lanes.sum(own);
}

}  // namespace reverie::kernels::cuda
