#include "replay/context.h"

#include <algorithm>

#include "base/errors.h"

namespace reverie {
namespace {

constexpr int64_t kPageStates = StatePages::kStates;

}  // namespace

int64_t StatePages::take() {
  if (free_.empty()) return count_++ * kStates * state_bytes_;
  const int64_t page = free_.back();
  free_.pop_back();
  return page;
}

void ContextTable::by_page(int64_t slot, auto states, const auto& use) const {
  while (!states.empty()) {
    const auto [page, index] = std::div(slot, kPageStates);
    const auto part =
        states.first(std::min(std::ssize(states), (kPageStates - index) * state_bytes_));
    use(own_pages_[page - begin_ / kPageStates] + index * state_bytes_, part);
    slot += kPageStates - index;
    states = states.subspan(part.size());
  }
}

void ContextTable::put(int64_t slot, std::span<const std::byte> states) {
  const int64_t end = slot + std::ssize(states) / state_bytes_;
  if (end <= begin_) return;
  if (slot < begin_) return put(begin_, states.last((end - begin_) * state_bytes_));
  if (begin_ == end_) drop_before(slot);
  while (end_ < slot) put(end_, std::vector<std::byte>(state_bytes_));
  while ((begin_ / kPageStates + std::ssize(own_pages_)) * kPageStates < end)
    own_pages_.push_back(pages_->take());
  by_page(slot, states, [&](int64_t offset, auto part) { pages_->disk().write(offset, part); });
  end_ = std::max(end_, end);
}

bool ContextTable::get(int64_t slot, std::span<std::byte> states) const {
  if (slot < begin_ || slot + std::ssize(states) / state_bytes_ > end_) return false;
  by_page(slot, states, [&](int64_t offset, auto part) { pages_->disk().read(offset, part); });
  return true;
}

void ContextTable::drop_before(int64_t slot) {
  for (int64_t page = begin_ / kPageStates; page < slot / kPageStates && !own_pages_.empty();
       ++page) {
    pages_->give_back(own_pages_.front());
    own_pages_.pop_front();
  }
  begin_ = std::max(begin_, slot);
  end_ = std::max(end_, begin_);
}

void ContextTable::write_to(ByteLog& byte_log) const {
  std::vector<std::byte> some;
  for (int64_t slot = begin_; slot < end_; slot += kPageStates) {
    some.resize(std::min(kPageStates, end_ - slot) * state_bytes_);
    get(slot, some);
    byte_log.append(some);
  }
}

void ContextTable::read_from(const ByteLog& byte_log, int64_t first, int64_t count) {
  std::vector<std::byte> some;
  end_ = begin_;
  for (int64_t done = 0; done < count; done += kPageStates) {
    some.resize(std::min(kPageStates, count - done) * state_bytes_);
    byte_log.read((first + done) * state_bytes_, some);
    put(end_, some);
  }
}

bool ContextTable::serialize(const Archive& archive, std::span<ContextTable> others) {
  if (!archive.restores()) ++copies_;
  archive("copies", copies_);
  archive("begin", begin_);
  for (int64_t i = 0; ContextTable& other : others) {
    const Archive theirs = archive.under(fmt::format("other.{}", i++));
    theirs("begin", other.begin_);
    theirs("end", other.end_);
  }
  const auto disk = std::make_shared<SegmentDisk>(folder_ / std::to_string(copies_));
  ByteLog byte_log(0, disk);
  if (!archive.restores()) {
    disk->erase();  // A run that resumed from an earlier checkpoint may reuse this number.
    for (const ContextTable& other : others) other.write_to(byte_log);
    write_to(byte_log);
    byte_log.serialize(archive, 0);
    return true;
  }

  bool is_there = true;
  try {
    byte_log.serialize(archive, 0);
  } catch (const InputError&) {
    if (!disk->is_empty()) throw;
    is_there = false;
  }
  int64_t first = 0;
  const auto restore = [&](ContextTable& table, int64_t count) {
    if (is_there) {
      table.read_from(byte_log, first, count);
    } else {
      table.end_ = table.begin_ += count;
    }
    first += count;
  };
  for (ContextTable& other : others) restore(other, other.end_ - other.begin_);
  restore(*this, byte_log.end() / state_bytes_ - first);
  return is_there;
}

void ContextTable::discard_before(const Archive& checkpoint) const {
  int64_t needed = 0;
  checkpoint("copies", needed);
  if (needed > copies_) return;  // The checkpoint belongs to a replay buffer that was lost.
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, none)) {
    const int64_t copy = std::strtoll(entry.path().filename().c_str(), nullptr, 10);
    if (copy > 0 && copy < needed) SegmentDisk(folder_ / std::to_string(copy)).erase();
  }
}

}  // namespace reverie
