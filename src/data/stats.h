#pragma once

#include <set>

#include "data/fragment.h"

namespace reverie::data {

/// An unclipped Gaussian policy in [−1, 1] stays within this.
constexpr double kFarthestSample = 6;

/// What has been seen of one part of the observation or the action.
struct Extent {
  explicit Extent(const Array& rows);

  /// Counts the first `steps` rows, against `space` if that is not null.
  void add(const Array& rows, int64_t steps, const GymLeaf* space);
  int64_t rows() const { return count / std::ssize(first); }

  DType dtype;
  Shape shape;
  std::vector<double> first;  // The first row.
  // Of each element, or of all if there are many.
  std::vector<double> least, most, sums, squares;
  int64_t count = 0;
  int64_t outside_space = 0;
  int64_t far_outside = 0;   // Of the space and of ±1: further than a Gaussian policy samples.
  int64_t outside_unit = 0;  // Beyond ±1.
  bool whole = true;
};

using Extents = std::map<std::string, Extent>;

/// What reading a data set has shown, apart from its episodes.
struct DataStats {
  void note(const Block& block);
  /// Throws InputError if the fragment's shapes are not those of earlier ones.
  void add(const EpisodeFragment& fragment, const Source& source, const GymSpaces& spaces);

  Extents observation;
  Extents action;
  double first_reward = 0;
  std::set<std::string> formats;
  std::set<std::string> spare_keys;
  std::set<std::string> envs;  // In which the files say that they were recorded.
  std::set<std::string> warnings;
  bool has_rewards = true;
  std::vector<std::string> unused_columns;  // Of the first file that has any.
  double total_reward = 0;
  int64_t breaks = 0;  // These two as EpisodeJoiner counts them.
  int64_t skips = 0;
  Units units = Units::kRecorded;  // The least sure of any file.
  bool declares_env = true;        // Every file does.
};

}  // namespace reverie::data
