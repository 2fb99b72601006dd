#include "replay/disk.h"

#include <fcntl.h>

#include <utility>

#include "base/checksum.h"
#include "base/errors.h"

namespace reverie {

void ScratchDisk::write(int64_t offset, std::span<const std::byte> bytes) {
  if (!file_) {
    Path folder = std::filesystem::absolute(folder_);
    while (!std::filesystem::is_directory(folder)) folder = folder.parent_path();
    file_ = File::scratch(folder);
  }
  file_->write(offset, bytes);
}

void ScratchDisk::read(int64_t offset, std::span<std::byte> bytes) const {
  if (!file_) throw std::logic_error("nothing has been written");
  file_->read(offset, bytes);
}

void Disk::serialize(const Archive& /*archive*/, int64_t /*begin*/, int64_t /*end*/) {
  throw std::logic_error("a scratch file cannot be kept");
}

namespace {

/// Calls `use(segment, offset in it, bytes)` for each segment that the bytes touch.
void by_segment(int64_t offset, auto bytes, const auto& use) {
  while (!bytes.empty()) {
    const auto [segment, start] = std::div(offset, SegmentDisk::kSegmentBytes);
    const int64_t count = std::min(std::ssize(bytes), SegmentDisk::kSegmentBytes - start);
    use(segment, start, bytes.first(count));
    offset += count;
    bytes = bytes.subspan(count);
  }
}

}  // namespace

Path SegmentDisk::path_of(int64_t segment) const {
  return folder_ / fmt::format("{:08}.bin", segment);
}

// Each access opens the file again, because a run may have more files than it can keep open.
void SegmentDisk::write(int64_t offset, std::span<const std::byte> bytes) try {
  by_segment(offset, bytes, [&](int64_t segment, int64_t start, std::span<const std::byte> part) {
    if (unsynced_.insert(segment).second) std::filesystem::create_directories(folder_);
    File(path_of(segment), O_WRONLY | O_CREAT | O_NOFOLLOW).write(start, part);
    checksums_[segment] = checksum(part, checksums_[segment]);
  });
} catch (...) {
  has_failed_ = true;
  throw;
}

void SegmentDisk::read(int64_t offset, std::span<std::byte> bytes) const {
  by_segment(offset, bytes, [&](int64_t segment, int64_t start, std::span<std::byte> part) {
    File(path_of(segment), O_RDONLY).read(start, part);
  });
}

void SegmentDisk::sync() {
  if (std::exchange(has_failed_, true))
    throw std::runtime_error("an earlier write to the replay buffer has failed");
  for (const int64_t segment : unsynced_) sync_path(path_of(segment));
  if (!std::exchange(unsynced_, {}).empty()) {
    for (const Path& folder : {folder_, folder_.parent_path()}) sync_path(folder);
  }
  has_failed_ = false;
}

void SegmentDisk::serialize(const Archive& archive, int64_t begin, int64_t end) {
  sync();
  for (int64_t segment = begin / kSegmentBytes; segment * kSegmentBytes < end; ++segment) {
    archive(fmt::format("checksum.{}", segment), checksums_[segment]);
    if (archive.restores()) verify(segment, end);
  }
}

void SegmentDisk::verify(int64_t segment, int64_t end) const try {
  std::vector<std::byte> bytes(std::min(kSegmentBytes, end - segment * kSegmentBytes));
  read(segment * kSegmentBytes, bytes);
  if (checksum(bytes) == checksums_.at(segment)) return;
  throw InputError("{} is damaged: it fails its checksum", path_of(segment).string());
} catch (const std::system_error& error) {
  if (error.code().value() != ENOENT && error.code().value() != ENODATA) throw;  // Not damage.
  throw InputError("{}", error.what());
}

void SegmentDisk::discard_before(int64_t offset) {
  for (int64_t segment = offset / kSegmentBytes - 1; segment >= 0; --segment) {
    checksums_.erase(segment);
    if (!std::filesystem::remove(path_of(segment))) break;
  }
}

// Deletes the last file first, so that files left by a crash can still be found by counting from 0.
void SegmentDisk::erase() {
  int64_t count = 0;
  while (exists(path_of(count))) ++count;
  discard_before(count * kSegmentBytes);
  std::error_code is_not_empty;
  remove(folder_, is_not_empty);
}

}  // namespace reverie
