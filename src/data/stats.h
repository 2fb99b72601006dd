#pragma once

#include <set>

#include "data/fragment.h"

namespace reverie::data {

/// The largest magnitude expected from an unclipped Gaussian policy whose mean is in [−1, 1].
constexpr double kFarthestSample = 6;

/// Statistics of one part of the observation or the action.
struct Extent {
  explicit Extent(const Array& rows);

  /// Adds the first `steps` rows to the statistics, and compares them with `space` unless it is
  /// null.
  void add(const Array& rows, int64_t steps, const GymLeaf* space);
  int64_t rows() const { return count / std::ssize(first); }

  DType dtype;
  Shape shape;
  std::vector<double> first;  // The first row.
  // One entry per element, or a single entry for all if the part has many elements.
  std::vector<double> least, most, sums, squares;
  int64_t count = 0;
  int64_t outside_space = 0;
  int64_t far_outside = 0;   // Further outside both the space and ±1 than a Gaussian would sample.
  int64_t outside_unit = 0;  // Beyond ±1.
  bool whole = true;
};

using Extents = std::map<std::string, Extent>;

/// Statistics and metadata that are collected while a data set is read.
struct DataStats {
  void note(const Block& block);
  /// Adds a fragment. Throws InputError if its shapes differ from those of earlier fragments.
  void add(const EpisodeFragment& fragment, const Source& source, const GymSpaces& spaces);

  Extents observation;
  Extents action;
  double first_reward = 0;
  std::set<std::string> formats;
  std::set<std::string> spare_keys;
  std::set<std::string> envs;  // The environments in which the files say they were recorded.
  std::set<std::string> warnings;
  bool has_rewards = true;
  std::vector<std::string> unused_columns;  // From the first file that has any.
  double total_reward = 0;
  int64_t breaks = 0;  // See `EpisodeJoiner::breaks` and `skips`.
  int64_t skips = 0;
  Units units = Units::kRecorded;  // The least certain among all files.
  bool declares_env = true;        // Every file's spaces match the environment's.
};

}  // namespace reverie::data
