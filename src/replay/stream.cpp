#include "replay/stream.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/checksum.h"

namespace reverie {
namespace {

/// Returns a batch's arrays, in the order in which a slot stores them.
auto arrays_of(auto& batch) {
  std::vector arrays = {&batch.reward, &batch.first, &batch.terminal};
  for (auto& [key, array] : batch.observation) arrays.push_back(&array);
  for (auto& [key, array] : batch.action) arrays.push_back(&array);
  return arrays;
}

}  // namespace

Stream::Stream(Spaces spaces, ByteLog byte_log)
    : spaces_(std::move(spaces)),
      slot_bytes_(slot_bytes(spaces_)),
      byte_log_(std::move(byte_log)) {}

void Stream::add(const Steps& steps, int64_t row, const Arrays& actions) {
  const Outcome& outcome = steps.outcomes[row];
  if (outcome.first) {  // The previous slot gets no action, so pad it with zeros.
    byte_log_.append(std::vector<std::byte>(end_ * slot_bytes_ - byte_log_.end()));
    starts_.push_back(end_);
  } else {
    put(spaces_.action, actions, steps.copies[row]);
  }
  const std::array reward = {static_cast<float>(outcome.reward)};
  const std::array flags = {outcome.first, outcome.terminated};
  byte_log_.append(std::as_bytes(std::span(reward)));
  byte_log_.append(std::as_bytes(std::span(flags)));
  put(spaces_.observation, steps.observation, row);
  ++end_;
}

void Stream::put(const Space& space, const Arrays& values, int64_t row) {
  for (const auto& [key, field] : space) {
    const Array& array = values.at(key);
    if (array.dtype() != field.dtype || array.size() != array.rows() * element_count(field.shape))
      throw std::runtime_error("'" + key + "' does not have the type and shape of its space");
    byte_log_.append(array.row(row));
  }
}

void Stream::extend(const Batch& slots) {
  const auto arrays = arrays_of(slots);
  for (int64_t i = 0; i < slots.steps; ++i, ++end_) {
    if (slots.first.values<bool>()[i]) starts_.push_back(end_);
    for (const Array* array : arrays) byte_log_.append(array->row(i));
  }
}

Stream::Episode Stream::episode_at(int64_t slot) const {
  const auto next = std::ranges::upper_bound(starts_, slot);
  return {.begin = *std::prev(next), .end = next == starts_.end() ? end_ : *next};
}

int64_t Stream::slot_of_step(int64_t step) const {
  // Each earlier episode has one slot more than it has steps.
  const int64_t later = *std::ranges::partition_point(
      std::views::iota(int64_t{0}, episodes()),
      [&](int64_t episode) { return starts_[episode] - begin() - episode <= step; });
  return begin() + step + later - 1;
}

void Stream::drop_before(int64_t slot) {
  while (starts_.size() > 1 && starts_[1] <= slot) starts_.pop_front();
  starts_.front() = slot;
  byte_log_.release_before(slot * slot_bytes_);
}

void Stream::copy(int64_t slot, int64_t count, Batch& to, int64_t index) const {
  std::vector<std::byte> bytes(count * slot_bytes_);
  const int64_t offset = slot * slot_bytes_;
  byte_log_.read(offset,
                 std::span(bytes).first(std::min(std::ssize(bytes), byte_log_.end() - offset)));
  const auto arrays = arrays_of(to);
  for (auto next = bytes.begin(); next != bytes.end(); index += to.rows) {
    for (Array* array : arrays) {
      const std::span<std::byte> row = array->row(index);
      next = std::ranges::copy_n(next, std::ssize(row), row.begin()).in;
    }
  }
}

void Stream::copy_action(int64_t slot, Arrays& to, int64_t row) const {
  int64_t offset = (slot + 1) * slot_bytes_;
  for (Array& array : to | std::views::values | std::views::reverse) {
    offset -= std::ssize(array.row(row));
    byte_log_.read(offset, array.row(row));
  }
}

float Stream::reward(int64_t slot) const {
  std::array<float, 1> value{};
  byte_log_.read(slot * slot_bytes_, std::as_writable_bytes(std::span(value)));
  return value[0];
}

int64_t Stream::checksum_from(int64_t first, int64_t before) const {
  std::vector<std::byte> bytes;
  for (int64_t offset = first * slot_bytes_; offset < byte_log_.end();
       offset += std::ssize(bytes)) {
    bytes.resize(std::min(ByteLog::kBlockBytes, byte_log_.end() - offset));
    byte_log_.read(offset, bytes);
    before = checksum(bytes, before);
  }
  return before;
}

void Stream::serialize(const Archive& archive) {
  int64_t first = begin();
  archive("begin", first);
  archive("end", end_);
  byte_log_.serialize(archive, first * slot_bytes_);
  if (!archive.restores()) return;
  // The episode index is rebuilt rather than saved, since saving would slow down as it grows.
  const int64_t stride = 1 + ByteLog::kBlockBytes / slot_bytes_;
  Batch slots(spaces_, stride, 1);
  for (int64_t slot = first; slot < end_; ++slot) {
    const int64_t index = (slot - first) % stride;
    if (index == 0) copy(slot, std::min(stride, end_ - slot), slots, 0);
    if (slot == first || slots.first.values<bool>()[index]) starts_.push_back(slot);
  }
}

void Stream::discard_before(const Archive& checkpoint) const {
  int64_t first = 0;
  checkpoint("begin", first);
  // If the replay buffer was lost and restarted, an older checkpoint's slot may be too large.
  byte_log_.disk().discard_before(std::min(first, begin()) * slot_bytes_);
}

int64_t Stream::slot_bytes(const Spaces& spaces) {
  return static_cast<int64_t>(sizeof(float) + 2 * sizeof(bool) + byte_size(spaces.observation) +
                              byte_size(spaces.action));
}

}  // namespace reverie
