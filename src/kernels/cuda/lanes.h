#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/cuda/pack.h"

/// A GPU kernel is a struct of arguments, with a `grid` and a body for one row:
///
///     void operator()(const auto& lanes, int64_t row) const;
///
/// A *team* of *lanes* works on one row together. On a GPU the lanes are CUDA threads, and the
/// tests run the same bodies on the CPU. `lanes` has this lane's `index`, the `count` of lanes, and
/// the `team` number. Its `sum` and `max` reduce a value over the team, and all lanes must call
/// them together.
///
/// If a kernel's `packs()` returns a type, each `Column` covers eight columns. See pack.h.
///
/// A lane reads back only what it wrote itself. There are no atomics, so results are bitwise
/// reproducible.
namespace reverie::kernels::cuda {

constexpr int kMostLanes = 512;
/// A kernel can lower its limit on lanes, which gives each lane more registers.
template <class Kernel>
constexpr int kMostLanesOf = kMostLanes;

/// The assignment of a kernel's rows to teams. Team t takes rows t, t + teams, and so on.
struct Grid {
  Grid(int64_t row_count, int64_t width, int64_t most_each = 8) : rows(row_count) {
    constexpr int64_t kThreads = 1 << 18;  // About as many as a large GPU runs at once.
    // A small launch is limited by its slowest lane, so each lane gets few columns. A large launch
    // uses fewer lanes per row, which makes the reductions cheaper.
    const int64_t columns_each = std::clamp<int64_t>(rows * width / kThreads, 1, most_each);
    const auto wanted = std::clamp<uint64_t>(width / columns_each, 1, kMostLanes);
    lanes = static_cast<int>(std::bit_ceil(wanted));
    teams = static_cast<int>(std::clamp<int64_t>(rows, 1, kThreads / lanes));
  }

  /// Returns the grid for a kernel that uses packs where it can. The grid is also valid if the
  /// kernel falls back to single columns.
  static Grid of_packs(int64_t rows, int64_t width) {
    return width % kPack == 0 ? Grid(rows, width / kPack, 1) : Grid(rows, width);
  }

  int64_t rows;
  int teams;
  int lanes;  // A power of two.
};

/// Runs the kernel's body in one lane, for all the rows of the lane's team.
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

/// Returns the sum of `term(column)` over all columns.
template <class Lanes, class Term>
REVERIE_HOST_DEVICE float sum_across(const Lanes& lanes, int width, const Term& term) {
  float own = 0;
  across(lanes, width, [&](auto column) { own += total(term(column)); });
  return lanes.sum(own);
}

}  // namespace reverie::kernels::cuda
