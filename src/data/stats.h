#pragma once

#include <set>

#include "data/fragment.h"

namespace reverie::data {

/// What has been seen of one part of the observation or the action.
struct Extent {
  explicit Extent(const Array& rows);

  /// Counts the first `steps` rows, against `space` if that is not null.
  void add(const Array& rows, int64_t steps, const GymLeaf* space);

  DType dtype;
  Shape shape;
  std::vector<double> first;        // The first row.
  std::vector<double> least, most;  // Of each element, or of all if there are many.
  double sum = 0;
  int64_t count = 0;
  int64_t outside_space = 0;
  int64_t outside_unit = 0;  // Beyond ±1.
  bool whole = true;
};

using Extents = std::map<std::string, Extent>;

/// What reading a data set has shown, apart from its episodes.
struct DataStats {
  /// Throws InputError if the fragment's shapes are not those of earlier ones.
  void add(const EpisodeFragment& fragment, const Source& source, const GymSpaces& spaces);

  Extents observation;
  Extents action;
  double first_reward = 0;
  std::set<std::string> formats;
  std::set<std::string> spare_keys;
  bool has_rewards = true;
  bool has_only_dones = false;
  bool marks_time_limits = true;
};

}  // namespace reverie::data
