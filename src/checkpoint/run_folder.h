#pragma once

#include "checkpoint/stored_run.h"

namespace reverie {

/// Makes `path`, or by default a new folder under runs/. Throws InputError if it holds a run, or
/// anything that a run would overwrite.
Path prepare_folder(const std::optional<Path>& path, const Config& config);

/// A run's folder, which no other process can train in while this lives.
class RunFolder {
 public:
  /// Claims `path`, or by default a new folder under runs/, and describes the task there. Throws
  /// InputError, and changes nothing, if a run would overwrite anything.
  static RunFolder create(const std::optional<Path>& path, const Task& task);
  /// Throws InputError unless the folder is still as it was `seen`.
  static RunFolder reopen(const StoredRun& seen);

  const Origin& origin() const { return record_.origin; }
  const std::string& run_id() const { return record_.origin.run_id; }
  /// All writing goes through this path; see Folder.
  Path pinned() const { return folder_.pinned(); }
  Path path() const { return folder_.path(); }
  /// False once the folder has been deleted or emptied, even if another run has taken its name.
  bool is_there() const;
  /// Throws unless it is.
  void check_is_there() const;

  /// Writes the config and the record, and notes that the code they name is the user's choice.
  void describe(const Task& task);
  /// There is a checkpoint to resume from.
  void note_checkpoint();

 private:
  explicit RunFolder(const Path& path);
  void write_config(const Config& config) const;

  Folder folder_;
  File lock_;
  Record record_;
};

}  // namespace reverie
