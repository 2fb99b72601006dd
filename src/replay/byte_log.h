#pragma once

#include <deque>
#include <limits>
#include <memory>
#include <vector>

#include "replay/disk.h"

namespace reverie {

/// An append-only sequence of bytes. The newest bytes stay in memory, up to a budget, and the rest
/// go to disk. A byte keeps its offset for as long as it is stored.
class ByteLog {
 public:
  static constexpr int64_t kBlockBytes = 64 << 10;

  /// Creates a log that keeps everything in memory.
  ByteLog() = default;
  ByteLog(double memory_bytes, std::shared_ptr<Disk> disk)
      : budget_(memory_bytes), disk_(std::move(disk)) {}

  int64_t end() const { return end_; }
  void append(std::span<const std::byte> bytes);
  /// Reads the bytes at `offset`. Several threads may read at once.
  void read(int64_t offset, std::span<std::byte> bytes) const;
  /// Frees the memory of the bytes before `offset`. With no disk, they cannot be read again.
  void release_before(int64_t offset);

  /// Saves the bytes from `begin` on by writing them to the disk, or restores them from the disk.
  void serialize(const Archive& archive, int64_t begin);
  Disk& disk() const { return *disk_; }

 private:
  /// Writes the bytes up to `offset` to the disk, except those that are already there.
  void write_out(int64_t offset);

  double budget_ = std::numeric_limits<double>::infinity();
  std::shared_ptr<Disk> disk_;
  std::deque<std::vector<std::byte>> blocks_;
  int64_t in_memory_from_ = 0;
  int64_t on_disk_until_ = 0;
  int64_t end_ = 0;
};

}  // namespace reverie
