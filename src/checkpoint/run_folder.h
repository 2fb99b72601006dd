#pragma once

#include "checkpoint/stored_run.h"

namespace reverie {

/// Creates `path`, or by default a new folder under runs/. Throws InputError if the folder holds a
/// run, or anything that a run would overwrite.
Path prepare_folder(const std::optional<Path>& path, const Config& config);

/// A locked run folder. No other process can train in it while this object exists.
class RunFolder {
 public:
  /// Locks `path`, or by default a new folder under runs/, and writes the task's config there.
  /// Throws InputError, and changes nothing, if a run would overwrite anything.
  static RunFolder create(const std::optional<Path>& path, const Task& task);
  /// Locks an existing run's folder. Throws InputError if the run has changed since `seen` was
  /// read.
  static RunFolder reopen(const StoredRun& seen);

  const Origin& origin() const { return record_.origin; }
  const std::string& run_id() const { return record_.origin.run_id; }
  /// Returns the path that all writes must use; see `Folder::pinned`.
  Path pinned() const { return folder_.pinned(); }
  Path path() const { return folder_.path(); }
  /// Returns false once the folder has been deleted or emptied, even if another run took its name.
  bool is_there() const;
  /// Throws unless `is_there()`.
  void check_is_there() const;

  /// Writes the config and the record, and records that the user trusts the code that they name.
  void describe(const Task& task);
  /// Records that the run has a checkpoint to resume from.
  void note_checkpoint();

 private:
  explicit RunFolder(const Path& path);
  void write_config(const Config& config) const;

  Folder folder_;
  File lock_;
  Record record_;
};

}  // namespace reverie
