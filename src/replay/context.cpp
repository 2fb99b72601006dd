#include "replay/context.h"

#include <algorithm>

#include "core/errors.h"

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

bool ContextTable::keep(const Archive& archive) {
  if (!archive.restores()) ++copies_;
  archive("copies", copies_);
  archive("begin", begin_);
  const auto disk = std::make_shared<SegmentDisk>(folder_ / std::to_string(copies_));
  Tape tape(0, disk);
  if (!archive.restores()) {
    disk->erase();  // A run that went back to an earlier checkpoint has been here.
    for (const std::vector<std::byte>& state : states_) tape.append(state);
  }
  try {
    tape.keep(archive, 0);
  } catch (const InputError&) {
    if (!disk->is_empty()) throw;
    begin_ += tape.end() / state_bytes_;
    return false;
  }
  if (archive.restores()) read(tape);
  return true;
}

void ContextTable::read(const Tape& tape) {
  std::vector<std::byte> some;
  for (int64_t offset = 0; offset < tape.end(); offset += std::ssize(some)) {
    some.resize(
        std::min(tape.end() - offset, (1 + Tape::kBlockBytes / state_bytes_) * state_bytes_));
    tape.read(offset, some);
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
