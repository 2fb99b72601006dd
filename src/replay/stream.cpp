#include "replay/stream.h"

#include <algorithm>

namespace reverie {

void Stream::start_episode(const Arrays& observation) {
  starts_.push_back(end_);
  open_slot({.observation = observation});
}

void Stream::append(const Arrays& action, const Step& step) {
  put_row(chunks_.back().action, (end_ - 1) % kChunkSlots, action);
  open_slot(step);
}

void Stream::open_slot(const Step& step) {
  const int64_t index = end_ % kChunkSlots;
  Batch& chunk = index == 0 ? chunks_.emplace_back(spaces_, kChunkSlots, 1) : chunks_.back();
  put_row(chunk.observation, index, step.observation);
  chunk.reward.values<float>()[index] = static_cast<float>(step.reward);
  chunk.terminal.values<bool>()[index] = step.terminated;
  ++end_;
}

Stream::Episode Stream::episode_at(int64_t slot) const {
  const auto next = std::ranges::upper_bound(starts_, slot);
  return {.begin = *std::prev(next), .end = next == starts_.end() ? end_ : *next};
}

void Stream::drop_before(int64_t slot) {
  while (starts_.size() > 1 && starts_[1] <= slot) starts_.pop_front();
  starts_.front() = slot;
  for (; dropped_chunks_ < slot / kChunkSlots; ++dropped_chunks_) chunks_.pop_front();
}

void Stream::copy(int64_t slot, Batch& to, int64_t index) const {
  const Batch& chunk = chunks_[slot / kChunkSlots - dropped_chunks_];
  const auto copy_row = [&](const Array& source, Array& target) {
    std::ranges::copy(source.row(slot % kChunkSlots), target.row(index).begin());
  };
  for (auto& [key, array] : to.observation) copy_row(chunk.observation.at(key), array);
  for (auto& [key, array] : to.action) copy_row(chunk.action.at(key), array);
  copy_row(chunk.reward, to.reward);
  copy_row(chunk.terminal, to.terminal);
}

size_t Stream::slot_bytes(const Spaces& spaces) {
  return byte_size(spaces.observation) + byte_size(spaces.action) + sizeof(float) +
         2 * sizeof(bool);
}

}  // namespace reverie
