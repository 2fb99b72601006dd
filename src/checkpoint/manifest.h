#pragma once

#include "agents/agent.h"
#include "base/files.h"
#include "checkpoint/counters.h"
#include "checkpoint/origin.h"
#include "checkpoint/task.h"
#include "spaces/gym_space.h"

namespace reverie {

constexpr std::string_view kCheckpointsFolder = "checkpoints";  // In a run's.

/// The files of a checkpoint, by name: "weights", and to resume from, "optimizer" and "state".
using Parts = std::map<std::string, Arrays>;

/// What a checkpoint holds. `score` is that of an evaluation of these very weights.
struct Contents {
  const Origin& run;
  Task task;
  const Spaces& spaces;
  const GymSpaces& layouts;
  const Counters& counters;
  std::optional<double> score;
  const Parts& parts;
};

/// Writes a new folder as `partial`, and renames it once all of it is on the disk.
void save_checkpoint(const Path& folder, const Path& partial, const Contents& contents);
/// Deletes the files that a checkpoint is made of, and then the folder unless it holds others.
void erase_checkpoint(const Path& folder);

/// What a checkpoint says of itself. All that reads one throws InputError if it is damaged, and
/// Unreadable.
struct Manifest {
  explicit Manifest(Path checkpoint);

  /// Empty if the checkpoint has no such part.
  Arrays read(const std::string& part) const;
  /// Comes before an agent is made, so that a wrong manifest cannot ask for a model of any size.
  void check_holds(int64_t parameters) const;
  void load_weights(Agent& agent) const;

  bool resumes() const { return checksums_.contains("state"); }
  Task task() const { return {.config = config, .found = found}; }
  /// Whether the folder still holds this checkpoint, and nothing else.
  bool is_untouched() const;
  /// Throws InputError if there is anything there.
  void copy_to(const Path& copy) const;

  Path folder;
  Origin origin;
  Config config;  // As it was stored.
  Fingerprint found;
  Spaces spaces;
  GymSpaces layouts;
  Counters counters;  // Without those that only resuming needs.
  std::optional<double> score;

 private:
  void verify(const std::string& part, const Arrays& arrays) const;

  std::map<std::string, int64_t> checksums_;
};

bool is_checkpoint(const Path& folder);
/// Whether it has any of the arrays of one, whatever has become of its manifest.
bool has_checkpoint_parts(const Path& folder);

}  // namespace reverie
