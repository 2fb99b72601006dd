#pragma once

#include <memory>

#include "replay/disk.h"

namespace reverie {

/// One folder of segments for the byte logs of many streams, so that a thousand copies of an
/// environment need no more files than one. Their pieces lie in the order that they were written.
class SharedDisk {
 public:
  SharedDisk(Path folder, int64_t parts);

  int64_t parts() const { return std::ssize(parts_); }
  std::shared_ptr<Disk> part(int64_t index) const;

  /// Saves after its parts, and restores before them.
  void serialize(const Archive& archive);
  /// Drops what a checkpoint that `serialize` wrote, and so any later one, does not need.
  void discard_before(const Archive& checkpoint) const;

 private:
  struct Log;
  class Part;

  std::shared_ptr<Log> log_;
  std::vector<std::shared_ptr<Part>> parts_;
  int64_t begin_ = 0;  // Of what the last checkpoint needs.
};

}  // namespace reverie
