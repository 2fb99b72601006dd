#include "replay/byte_log.h"

#include <algorithm>

namespace reverie {

void ByteLog::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (blocks_.empty() || std::ssize(blocks_.back()) == kBlockBytes) {
      while (!blocks_.empty() && static_cast<double>(end_ - in_memory_from_) >= budget_) {
        release_before(in_memory_from_ + kBlockBytes);
      }
      blocks_.emplace_back().reserve(kBlockBytes);
    }
    std::vector<std::byte>& block = blocks_.back();
    const auto part = bytes.first(std::min(bytes.size(), kBlockBytes - block.size()));
    block.insert(block.end(), part.begin(), part.end());
    end_ += std::ssize(part);
    bytes = bytes.subspan(part.size());
  }
}

void ByteLog::read(int64_t offset, std::span<std::byte> bytes) const {
  if (offset + std::ssize(bytes) > end_) throw std::out_of_range("a read passed the log's end");
  while (!bytes.empty()) {
    int64_t count = std::ssize(bytes);
    if (offset < in_memory_from_) {
      count = std::min(count, in_memory_from_ - offset);
      disk_->read(offset, bytes.first(count));
    } else {
      const auto [block, start] = std::div(offset - in_memory_from_, kBlockBytes);
      count = std::min(count, kBlockBytes - start);
      std::copy_n(blocks_[block].begin() + start, count, bytes.begin());
    }
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void ByteLog::release_before(int64_t offset) {
  for (; in_memory_from_ + kBlockBytes <= offset; in_memory_from_ += kBlockBytes) {
    if (disk_) write_out(in_memory_from_ + kBlockBytes);
    blocks_.pop_front();
  }
}

void ByteLog::write_out(int64_t offset) {
  while (on_disk_until_ < offset) {
    const auto [block, start] = std::div(on_disk_until_ - in_memory_from_, kBlockBytes);
    const auto rest = std::span(blocks_[block]).subspan(start);
    disk_->write(on_disk_until_, rest);
    on_disk_until_ += std::ssize(rest);
  }
}

void ByteLog::serialize(const Archive& archive, int64_t begin) {
  if (!archive.restores()) write_out(end_);
  archive("bytes", end_);
  disk_->serialize(archive, begin, end_);
  if (!archive.restores()) return;
  const auto affordable =
      static_cast<int64_t>(std::min(budget_, static_cast<double>(end_ - begin)));
  in_memory_from_ = (end_ - affordable) / kBlockBytes * kBlockBytes;
  on_disk_until_ = end_;
  for (int64_t offset = in_memory_from_; offset < end_; offset += kBlockBytes) {
    disk_->read(offset, blocks_.emplace_back(std::min(kBlockBytes, end_ - offset)));
  }
}

}  // namespace reverie
