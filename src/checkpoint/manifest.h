#pragma once

#include "agents/agent.h"
#include "base/files.h"
#include "checkpoint/counters.h"
#include "checkpoint/origin.h"
#include "checkpoint/task.h"
#include "spaces/gym_space.h"

namespace reverie {

constexpr std::string_view kCheckpointsFolder = "checkpoints";  // Inside a run folder.

/// A checkpoint's array files, by name: "weights", and if resumable also "optimizer" and "state".
using Parts = std::map<std::string, Arrays>;

/// The contents of a checkpoint. `score` is set only if exactly these weights were evaluated.
struct Contents {
  const Origin& run;
  Task task;
  const Spaces& spaces;
  const GymSpaces& layouts;
  const Counters& counters;
  std::optional<double> score;
  const Parts& parts;
};

/// Writes a checkpoint to `partial`, and renames that to `folder` once everything is on disk.
void save_checkpoint(const Path& folder, const Path& partial, const Contents& contents);
/// Deletes a checkpoint's files, and then the folder if it is empty.
void erase_checkpoint(const Path& folder);

/// A checkpoint's metadata. Methods that read files throw InputError if a file is damaged, and
/// Unreadable if it is intact but cannot be used.
struct Manifest {
  explicit Manifest(Path checkpoint);

  /// Returns a part's arrays, or none if the checkpoint has no such part.
  Arrays read(const std::string& part) const;
  /// Throws InputError if the weights file is too small for `parameters`. Call this before making
  /// an agent, so that a wrong manifest cannot allocate an arbitrarily large model.
  void check_holds(int64_t parameters) const;
  void load_weights(Agent& agent) const;

  bool resumes() const { return checksums_.contains("state"); }
  Task task() const { return {.config = config, .found = found}; }
  /// Returns whether the folder still holds this checkpoint, and nothing else.
  bool is_untouched() const;
  /// Copies the checkpoint. Throws InputError if `copy` exists and is not an empty folder.
  void copy_to(const Path& copy) const;

  Path folder;
  Origin origin;
  Config config;  // As it was stored.
  Fingerprint found;
  Spaces spaces;
  GymSpaces layouts;
  Counters counters;  // Without the counters that only resuming needs.
  std::optional<double> score;

 private:
  void verify(const std::string& part, const Arrays& arrays) const;

  std::map<std::string, int64_t> checksums_;
};

bool is_checkpoint(const Path& folder);
/// Returns whether the folder has any of a checkpoint's array files, with or without a manifest.
bool has_checkpoint_parts(const Path& folder);

}  // namespace reverie
