#pragma once

#include <memory>

#include "base/files.h"
#include "data/fragment.h"

namespace reverie::data {

/// Writes a data set. Failures throw InputError, which the caller rewords.
class Writer {
 public:
  virtual ~Writer() = default;

  /// A whole episode in the layouts' keys, shapes and types, with its final observation or a
  /// stand-in for it.
  virtual void add(const EpisodeFragment& episode, bool is_final_known) = 0;
  virtual void finish() = 0;
};

struct WriterOptions {
  Path path;
  std::string name;  // Of the data set.
  GymSpaces layouts;
  bool has_inferred_spaces = false;
  std::string action_units = "env";  // Or "normalized", or "unknown".
  bool has_rewards = true;           // Or only zeros in their place.
};

/// A folder in Minari's HDF5 layout.
std::unique_ptr<Writer> minari_writer(const WriterOptions& options);
/// A Parquet file with a row for each step, under RLlib's names.
std::unique_ptr<Writer> rllib_writer(const WriterOptions& options);

/// `flag` at an episode's last step, and false before it.
inline Array end_flags(const EpisodeFragment& episode, bool flag) {
  Array flags(DType::kBool, {episode.steps()});
  flags.values<bool>().back() = flag;
  return flags;
}

}  // namespace reverie::data
