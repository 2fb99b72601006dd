#pragma once

#include <memory>

#include "replay/disk.h"

namespace reverie {

/// One folder of segments that holds the byte logs of many streams, so that a thousand environment
/// copies need no more files than one. The logs' pieces are stored in the order they were written.
class SharedDisk {
 public:
  SharedDisk(Path folder, int64_t parts);

  int64_t parts() const { return std::ssize(parts_); }
  std::shared_ptr<Disk> part(int64_t index) const;

  /// Saves or restores the shared log. Call this after saving the parts, or before restoring them.
  void serialize(const Archive& archive);
  /// Deletes the data that `checkpoint`, and therefore every later checkpoint, does not need.
  void discard_before(const Archive& checkpoint) const;

 private:
  struct Log;
  class Part;

  std::shared_ptr<Log> log_;
  std::vector<std::shared_ptr<Part>> parts_;
  int64_t begin_ = 0;  // The first offset that the last checkpoint needs.
};

}  // namespace reverie
