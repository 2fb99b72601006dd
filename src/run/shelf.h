#pragma once

#include <cstdio>

#include "run/checkpoint.h"

namespace reverie {

/// A run's checkpoints/ folder: the last few, the best, and the links `latest` and `best`.
/// Folders called step-N can be resumed from; one called best-N holds only weights.
class Shelf {
 public:
  explicit Shelf(const Path& run);

  Path run() const { return folder_.parent_path(); }
  /// Newest first.
  std::vector<Path> resumable() const { return folders("step-"); }
  /// The newest with the highest merit, among all that can be read.
  std::optional<Manifest> find_best() const;

  /// Calls `open` on the newest of those that it does not throw InputError for, and returns that
  /// one. Each that is passed over is named in `messages`. Throws the first error if all are.
  Path open_newest(const std::function<void(const Path&)>& open, std::FILE* messages) const;
  /// Clears up after a crash, and sets aside whatever is newer than `resumed`.
  void go_on_from(const Path& resumed);

  bool would_be_best(double merit) const { return merit >= best_merit_; }
  /// Adds a checkpoint, and removes those that are no longer wanted.
  void save(const Plan& plan, const Counters& counters, std::optional<double> merit,
            const Parts& parts);
  /// The oldest of the last few.
  const Path& oldest_needed() const { return oldest_needed_; }

 private:
  std::vector<Path> folders(std::string_view prefix) const;
  void link(const std::string& name, const Path& target) const;
  void prune(int64_t kept);

  Path folder_;
  Path best_;
  Path oldest_needed_;
  std::optional<double> best_merit_;
};

/// `which` is "latest", "best" or a checkpoint's path, and `run` may be a checkpoint too. A damaged
/// latest one is named in `messages`, and the one before it is used. Throws InputError.
Checkpoint open_checkpoint(const Path& run, const std::string& which, std::FILE* messages);

}  // namespace reverie
