#pragma once

#include <set>
#include <span>

#include "base/archive.h"
#include "base/files.h"

namespace reverie {

/// Where a byte log's bytes go when they leave memory. Failures throw std::system_error.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Writes bytes at `offset`. Except on a ScratchDisk, each byte is written once, and in order.
  virtual void write(int64_t offset, std::span<const std::byte> bytes) = 0;
  /// Reads the bytes at `offset`. Several threads may read at once.
  virtual void read(int64_t offset, std::span<std::byte> bytes) const = 0;
  /// When saving, syncs the bytes [begin, end) so that they survive a crash. When restoring, throws
  /// InputError if those bytes are missing or damaged.
  virtual void serialize(const Archive& archive, int64_t begin, int64_t end);
  /// May delete the bytes before `offset`, which no checkpoint needs any more.
  virtual void discard_before(int64_t /*offset*/) {}
};

/// An unnamed file that disappears when the process exits. It is created at the first write, in
/// `folder` or else in the nearest existing parent of `folder`.
class ScratchDisk final : public Disk {
 public:
  explicit ScratchDisk(Path folder) : folder_(std::move(folder)) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) const override;

 private:
  Path folder_;
  std::optional<File> file_;
};

/// A folder of numbered files of a fixed size, called segments. Segments only grow, so all
/// checkpoints of a run share them. Each checkpoint records the checksums of the bytes that it
/// covers.
class SegmentDisk final : public Disk {
 public:
  static constexpr int64_t kSegmentBytes = 16 << 20;

  explicit SegmentDisk(Path folder) : folder_(std::move(folder)) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) const override;
  void serialize(const Archive& archive, int64_t begin, int64_t end) override;
  void discard_before(int64_t offset) override;

  // `is_empty` and `erase` work only if no segment has been discarded.
  bool is_empty() const { return !exists(path_of(0)); }
  /// Deletes the segments, and then the folder unless something else is in it.
  void erase();

 private:
  Path path_of(int64_t segment) const;
  void sync();
  void verify(int64_t segment, int64_t end) const;

  Path folder_;
  std::map<int64_t, int64_t> checksums_;  // The running checksum of each segment.
  std::set<int64_t> unsynced_;
  bool has_failed_ = false;  // After a failed write or sync, the files' contents are unknown.
};

}  // namespace reverie
