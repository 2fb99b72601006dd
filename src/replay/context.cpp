#include "replay/context.h"

#include <algorithm>

#include "base/errors.h"

namespace reverie {

void ContextTable::put(int64_t slot, std::span<const std::byte> state) {
  drop_before(slot + 1 - capacity_);
  if (slot < begin_) return;
  if (states_.empty()) begin_ = slot;
  while (end() <= slot) states_.emplace_back(state_bytes_);
  std::ranges::copy(state, states_[slot - begin_].begin());
}

std::span<const std::byte> ContextTable::find(int64_t slot) const {
  if (slot < begin_ || slot >= end()) return {};
  return states_[slot - begin_];
}

void ContextTable::drop_before(int64_t slot) {
  for (; begin_ < slot && !states_.empty(); ++begin_) states_.pop_front();
  begin_ = std::max(begin_, slot);
}

bool ContextTable::serialize(const Archive& archive) {
  if (!archive.restores()) ++copies_;
  archive("copies", copies_);
  archive("begin", begin_);
  const auto disk = std::make_shared<SegmentDisk>(folder_ / std::to_string(copies_));
  ByteLog byte_log(0, disk);
  if (!archive.restores()) {
    disk->erase();  // A run that went back to an earlier checkpoint has been here.
    for (const std::vector<std::byte>& state : states_) byte_log.append(state);
  }
  try {
    byte_log.serialize(archive, 0);
  } catch (const InputError&) {
    if (!disk->is_empty()) throw;
    begin_ += byte_log.end() / state_bytes_;
    return false;
  }
  if (archive.restores()) read(byte_log);
  return true;
}

void ContextTable::read(const ByteLog& byte_log) {
  std::vector<std::byte> some;
  for (int64_t offset = 0; offset < byte_log.end(); offset += std::ssize(some)) {
    some.resize(std::min(byte_log.end() - offset,
                         (1 + ByteLog::kBlockBytes / state_bytes_) * state_bytes_));
    byte_log.read(offset, some);
    for (auto state = some.begin(); some.end() - state >= state_bytes_; state += state_bytes_)
      states_.emplace_back(state, state + state_bytes_);
  }
  drop_before(end() - capacity_);
}

void ContextTable::discard_before(const Archive& checkpoint) const {
  int64_t needed = 0;
  checkpoint("copies", needed);
  if (needed > copies_) return;  // It is from before the replay was lost, and counts other copies.
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, none)) {
    const int64_t copy = std::strtoll(entry.path().filename().c_str(), nullptr, 10);
    if (copy > 0 && copy < needed) SegmentDisk(folder_ / std::to_string(copy)).erase();
  }
}

}  // namespace reverie
