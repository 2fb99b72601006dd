#pragma once

#include <memory>

#include "base/files.h"
#include "data/fragment.h"

namespace reverie::data {

/// Writes a data set. Failures throw InputError, which the caller rewords.
class Writer {
 public:
  virtual ~Writer() = default;

  /// Writes a whole episode, which must have the layouts' keys, shapes and types. The episode must
  /// include its final observation, or a placeholder if `is_final_known` is false.
  virtual void add(const EpisodeFragment& episode, bool is_final_known) = 0;
  virtual void finish() = 0;
};

struct WriterOptions {
  Path path;
  std::string name;  // The data set's name.
  GymSpaces layouts;
  bool has_inferred_spaces = false;
  std::string action_units = "env";  // Or "normalized", or "unknown".
  bool has_rewards = true;           // If false, the rewards are placeholder zeros.
};

/// Returns a writer for a folder in Minari's HDF5 layout.
std::unique_ptr<Writer> minari_writer(const WriterOptions& options);
/// Returns a writer for a Parquet file with one row per step and RLlib's column names.
std::unique_ptr<Writer> rllib_writer(const WriterOptions& options);

/// Returns one flag per step: `flag` at the episode's last step, and false before it.
inline Array end_flags(const EpisodeFragment& episode, bool flag) {
  Array flags(DType::kBool, {episode.steps()});
  flags.values<bool>().back() = flag;
  return flags;
}

}  // namespace reverie::data
