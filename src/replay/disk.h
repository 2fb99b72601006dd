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

  /// Bytes are written once each and in order, except to a ScratchDisk.
  virtual void write(int64_t offset, std::span<const std::byte> bytes) = 0;
  /// May be called from several threads at once.
  virtual void read(int64_t offset, std::span<std::byte> bytes) const = 0;
  /// Makes the bytes [begin, end) outlast a crash; or, when restoring, throws InputError unless
  /// they did.
  virtual void serialize(const Archive& archive, int64_t begin, int64_t end);
  /// No checkpoint needs the bytes before `offset` any more.
  virtual void discard_before(int64_t /*offset*/) {}
};

/// A file with no name, which goes when the process does. It is made at the first write, in
/// `folder` or else in the nearest folder above it that exists.
class ScratchDisk final : public Disk {
 public:
  explicit ScratchDisk(Path folder) : folder_(std::move(folder)) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) const override;

 private:
  Path folder_;
  std::optional<File> file_;
};

/// A folder of numbered files of one size. They only grow, so all of a run's checkpoints share
/// them, and each records their checksums up to its own end.
class SegmentDisk final : public Disk {
 public:
  static constexpr int64_t kSegmentBytes = 16 << 20;

  explicit SegmentDisk(Path folder) : folder_(std::move(folder)) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) const override;
  void serialize(const Archive& archive, int64_t begin, int64_t end) override;
  void discard_before(int64_t offset) override;

  // These two are for one that has discarded nothing.
  bool is_empty() const { return !exists(path_of(0)); }
  /// Deletes its files, and then the folder unless something else is in it.
  void erase();

 private:
  Path path_of(int64_t segment) const;
  void sync();
  void verify(int64_t segment, int64_t end) const;

  Path folder_;
  std::map<int64_t, int64_t> checksums_;  // Of each segment, so far.
  std::set<int64_t> unsynced_;
  bool has_failed_ = false;  // After a failed write or sync, no one knows what the files hold.
};

}  // namespace reverie
