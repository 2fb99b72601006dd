#pragma once

#include <cstdio>

#include "checkpoint/manifest.h"

namespace reverie {

/// A run's checkpoints: those in its checkpoints/ folder that it wrote under the names they have.
/// One called step-N can be resumed from, and one called best-N holds only weights. Anything else
/// there is the user's. `latest` and `best` are links for people; a copy may have folders instead.
class CheckpointManager {
 public:
  /// With no id, the run is the one that wrote the newest. Throws Unreadable.
  explicit CheckpointManager(const Path& run, std::string run_id = "");

  const Path& folder() const { return folder_; }
  /// The newest whose manifest is whole, or null. It lasts until the manager changes.
  const Manifest* newest() const;
  /// Whether any seems fit to resume from.
  bool resumes() const;

  enum class Choice : uint8_t { kResumable, kLatest, kBest };
  /// Calls `open` on the first choice that it does not throw InputError for. Each that is passed
  /// over is named in `messages`. Throws the first error if all are.
  void open(Choice choice, const std::function<void(const Manifest&)>& open,
            std::FILE* messages) const;
  /// Clears up after a crash or a copy, and sets aside whatever is newer than `resumed`.
  void go_on_from(const Path& resumed);

  /// Among those that were measured as `task` is.
  bool would_be_best(const Task& task, double score) const;
  /// Adds a checkpoint, and deletes those that are no longer wanted.
  void save(const Contents& contents);
  /// Saves weights that nothing will use or delete by itself, and returns their folder.
  Path save_apart(const Contents& contents) const;
  /// The name of the oldest of the last few that can be resumed from.
  std::string oldest_needed(int64_t kept) const;

  /// Marks a checkpoint as one that is never deleted.
  static void keep(const Path& checkpoint);

 private:
  struct Entry {
    Path folder;
    std::string name;                  // That it was written under.
    std::optional<Manifest> manifest;  // Or else:
    std::string fault;

    bool resumes() const { return !name.starts_with("best"); }
    std::optional<double> score() const { return manifest ? manifest->score : std::nullopt; }
  };

  static std::optional<Entry> read_entry(const Path& folder);
  void sort();
  std::vector<const Entry*> resumable() const;
  /// Those that were measured as `task` is, from the best. Of equals, the newer is better.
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
