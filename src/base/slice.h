#pragma once

#include <cstdint>

namespace reverie {

/// `count` things in a row.
struct Slice {
  int64_t first = 0;
  int64_t count = 0;

  bool holds(int64_t index) const { return index >= first && index < first + count; }
};

/// One of `parts` slices of `total` things, whose lengths differ by one at most.
inline Slice slice_of(int64_t total, int64_t part, int64_t parts) {
  const int64_t first = total * part / parts;
  return {.first = first, .count = total * (part + 1) / parts - first};
}

}  // namespace reverie
