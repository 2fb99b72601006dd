#pragma once

#include <cstdio>

#include "checkpoint/manifest.h"

namespace reverie {

/// Manages the checkpoints in a run's checkpoints/ folder. step-N can be resumed from, and best-N
/// holds only weights. Anything that the run did not write, or that was renamed, belongs to the
/// user. `latest` and `best` are symlinks for the user's convenience. In a copied run they may be
/// folders.
class CheckpointManager {
 public:
  /// If `run_id` is empty, uses the id in the newest checkpoint. Throws Unreadable.
  explicit CheckpointManager(const Path& run, std::string run_id = "");

  const Path& folder() const { return folder_; }
  /// Returns the newest intact manifest, or null. The pointer is valid until the manager changes.
  const Manifest* newest() const;
  /// Returns whether any checkpoint appears to be resumable.
  bool resumes() const;

  enum class Choice : uint8_t { kResumable, kLatest, kBest };
  /// Calls `open` on each checkpoint in order of preference, until a call does not throw
  /// InputError. Names the skipped checkpoints in `messages`. If all fail, throws the first error.
  void open(Choice choice, const std::function<void(const Manifest&)>& open,
            std::FILE* messages) const;
  /// Cleans up after a crash or a copy. Renames resumable checkpoints that are newer than `resumed`
  /// to NAME.damaged.
  void go_on_from(const Path& resumed);

  /// Returns whether `score` would be the best among the checkpoints evaluated the same way as
  /// `task`.
  bool would_be_best(const Task& task, double score) const;
  /// Adds a checkpoint, and deletes those that are no longer wanted.
  void save(const Contents& contents);
  /// Saves rescued weights, and returns their folder. The manager never loads or deletes them.
  Path save_apart(const Contents& contents) const;
  /// Returns the name of the oldest of the last `kept` resumable checkpoints.
  std::string oldest_needed(int64_t kept) const;

  /// Marks a checkpoint so that it is never deleted.
  static void keep(const Path& checkpoint);

 private:
  struct Entry {
    Path folder;
    std::string name;                  // The name it was saved under.
    std::optional<Manifest> manifest;  // Missing if it is damaged; `fault` says why.
    std::string fault;

    bool resumes() const { return !name.starts_with("best"); }
    std::optional<double> score() const { return manifest ? manifest->score : std::nullopt; }
  };

  static std::optional<Entry> read_entry(const Path& folder);
  void sort();
  std::vector<const Entry*> resumable() const;
  /// Returns the checkpoints evaluated the same way as `task`, best first. In a tie, the newer
  /// wins.
  std::vector<const Entry*> ranking(const Task& task) const;
  std::vector<const Entry*> in_order_of(Choice choice) const;
  Path new_name(const Contents& contents) const;
  Path partial() const { return free_name(folder_ / (run_id_ + ".partial")); }
  void update_links() const;
  void link(const std::string& name, const Entry& target) const;
  void prune(int64_t kept);

  Path folder_;
  std::string run_id_;
  std::vector<Entry> entries_;  // Newest first.
};

}  // namespace reverie
