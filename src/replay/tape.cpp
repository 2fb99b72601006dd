#include "replay/tape.h"

#include <algorithm>

namespace reverie {

void Tape::append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    if (blocks_.empty() || std::ssize(blocks_.back()) == kBlockBytes) {
      while (!blocks_.empty() && static_cast<double>(end_ - in_memory_from_) >= budget_) spill();
      blocks_.emplace_back().reserve(kBlockBytes);
    }
    std::vector<std::byte>& block = blocks_.back();
    const auto part = bytes.first(std::min(bytes.size(), kBlockBytes - block.size()));
    block.insert(block.end(), part.begin(), part.end());
    end_ += std::ssize(part);
    bytes = bytes.subspan(part.size());
  }
}

void Tape::read(int64_t offset, std::span<std::byte> bytes) const {
  if (offset + std::ssize(bytes) > end_) throw std::out_of_range("a read passed the tape's end");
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

void Tape::release_before(int64_t offset) {
  for (; in_memory_from_ + kBlockBytes <= offset; in_memory_from_ += kBlockBytes) {
    blocks_.pop_front();
  }
}

void Tape::spill() {
  disk_->write(in_memory_from_, blocks_.front());
  release_before(in_memory_from_ + kBlockBytes);
}

}  // namespace reverie
