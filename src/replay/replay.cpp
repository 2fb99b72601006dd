#include "replay/replay.h"

#include <algorithm>
#include <queue>
#include <stdexcept>

#include "base/errors.h"
#include "replay/calibration.h"

namespace reverie {

Replay::Replay(const Spaces& spaces, int64_t streams, int64_t capacity,
               const ReplayOptions& options)
    : spaces_(spaces),
      options_(options),
      ends_(streams),
      demonstrations_(options.demonstrations ? options.demonstrations
                                             : std::make_shared<Stream>(spaces)),
      capacity_(capacity) {
  if (options.shares_files) share_files({.first = options.first_stream, .count = streams});
  open_streams();
}

void Replay::share_files(Slice streams) {
  const Path folder = options_.folder.value_or("") / fmt::format("from-{}", streams.first);
  shared_.try_emplace(streams.first, folder, streams.count);
}

void Replay::open_streams() {
  std::vector<std::shared_ptr<Disk>> disks(ends_.size());
  for (const auto& [first, shared] : shared_) {
    for (int64_t i = 0; i < shared.parts(); ++i)
      disks[first + i - options_.first_stream] = shared.part(i);
  }
  streams_.clear();
  for (size_t i = 0; i < disks.size(); ++i) {
    ByteLog byte_log;
    if (options_.folder) {
      byte_log = {
          options_.memory_bytes / static_cast<double>(disks.size()),
          disks[i] ? disks[i] : std::make_shared<SegmentDisk>(*options_.folder / name_of(i))};
    }
    streams_.emplace_back(spaces_, std::move(byte_log));
  }
}

std::string Replay::name_of(size_t stream) const {
  return std::to_string(options_.first_stream + stream);
}

std::vector<Slice> Replay::file_groups() const {
  std::vector<Slice> groups;
  for (int64_t i = 0; i < std::ssize(streams_); i += groups.back().count) {
    const auto shared = shared_.find(options_.first_stream + i);
    groups.push_back({.first = i, .count = shared == shared_.end() ? 1 : shared->second.parts()});
  }
  return groups;
}

void Replay::restore_shared_files(const Archive& archive) {
  const Slice own = {.first = options_.first_stream, .count = std::ssize(ends_)};
  shared_.clear();
  for (int64_t first = 0; first < own.first + own.count; ++first) {
    const Archive stored = archive.under(std::to_string(first));
    int64_t count = 0;
    if (!stored.is_empty()) stored("streams", count);
    if (count <= 0 || first + count <= own.first) continue;
    if (!own.holds(first) || !own.holds(first + count - 1))
      throw InputError(
          "the replay buffer of a batched simulator cannot be split among a different number of "
          "learners; resume with the original num_learners");
    share_files({.first = first, .count = count});
    shared_.at(first).serialize(stored);
  }
  open_streams();
}

void Replay::serialize(const Archive& archive) {
  if (archive.restores()) restore_shared_files(archive.under("shared"));
  steps_ = 0;
  for (size_t i = 0; i < streams_.size(); ++i) {
    const Archive own = archive.under(name_of(i));
    if (!archive.restores() || !own.is_empty()) streams_[i].serialize(own);
    steps_ += streams_[i].steps();
  }
  count_slots();
  if (archive.restores()) return;
  for (auto& [first, shared] : shared_) {
    const Archive stored = archive.under("shared").under(std::to_string(first));
    int64_t count = shared.parts();
    stored("streams", count);
    shared.serialize(stored);
  }
}

void Replay::discard_before(const Archive& checkpoint) const {
  for (size_t i = 0; i < streams_.size(); ++i)
    streams_[i].discard_before(checkpoint.under(name_of(i)));
  for (const auto& [first, shared] : shared_)
    shared.discard_before(checkpoint.under("shared").under(std::to_string(first)));
}

void Replay::add(const Steps& steps, const Arrays& actions) {
  for (int64_t row = 0; row < steps.size(); ++row) {
    if (steps.outcomes[row].unseen) continue;
    streams_.at(steps.copies[row]).add(steps, row, actions);
    steps_ += steps.outcomes[row].first ? 0 : 1;
  }
  if (steps_ > capacity_) evict();
  count_slots();
}

void Replay::evict() {
  // The streams grow at the same rate, so the longest has the oldest steps. Ties go to the first.
  std::vector<std::pair<int64_t, int64_t>> lengths;
  lengths.reserve(streams_.size());
  for (int64_t i = 0; const Stream& stream : streams_) lengths.emplace_back(stream.steps(), -i++);
  for (std::priority_queue longest(std::less<>{}, std::move(lengths)); steps_ > capacity_;) {
    const auto [before, rank] = longest.top();
    longest.pop();
    Stream& stream = streams_[-rank];
    const Stream::Episode oldest = stream.episode_at(stream.begin());
    // An episode that is still running may never end, so it loses one step at a time.
    const bool finished = oldest.end < stream.end();
    stream.drop_before(finished ? oldest.end : oldest.begin + 1);
    steps_ -= before - stream.steps();
    longest.emplace(stream.steps(), rank);
  }
}

void Replay::count_slots() {
  int64_t count = 0;
  for (size_t i = 0; i < streams_.size(); ++i)
    ends_[i] = count += streams_[i].end() - streams_[i].begin();
}

int64_t Replay::slots() const { return steps_ + episodes() + demonstrations_->end(); }

double Replay::share_shown() const {
  const auto shown = static_cast<double>(demonstrations_->steps());
  return shown / (shown + static_cast<double>(steps_));
}

Replay::Place Replay::locate(int64_t index) const {
  const auto end = std::ranges::upper_bound(ends_, index);
  if (end == ends_.end())
    return {.stream = demonstrations_.get(), .slot = index - steps_ - episodes()};
  const Stream& stream = streams_[end - ends_.begin()];
  return {.stream = &stream, .slot = stream.end() - (*end - index)};
}

Replay::Place Replay::draw_step(Rng& rng) const {
  const int64_t shown = demonstrations_->steps();
  if (steps_ + shown == 0) throw std::logic_error("the replay buffer is empty");
  if (shown > 0 && rng.uniform() < share_drawn()) {
    return {.stream = demonstrations_.get(),
            .slot = demonstrations_->slot_of_step(rng.below(shown))};
  }
  for (const int64_t count = steps_ + episodes();;) {
    const Place place = locate(rng.below(count));
    if (place.slot + 1 < place.stream->episode_at(place.slot).end) return place;
  }
}

Batch Replay::empty_batch(int64_t steps, int64_t rows) const {
  Batch batch(spaces_, steps, rows);
  if (demonstrations_->steps() > 0) batch.imitation = Array(DType::kFloat32, {steps * rows});
  return batch;
}

Batch Replay::sample_rows(int64_t steps, Slice rows, Rng& rng) const {
  Batch batch = empty_batch(steps, rows.count);
  for (int64_t row = -rows.first; row < rows.count; ++row)
    fill_row(draw_step(rng), batch, row, rng);
  return batch;
}

std::vector<Replay::Piece> Replay::fill_row(Place start, Batch& batch, int64_t row,
                                            Rng& rng) const {
  std::vector<Piece> pieces;
  for (int64_t t = 0, count = 0; t < batch.steps; t += count) {
    const auto [stream, drawn] = t == 0 ? start : draw_step(rng);
    const Stream::Episode episode = stream->episode_at(drawn);
    const int64_t first = t == 0 ? drawn : episode.begin;
    count = std::min(episode.end - first, batch.steps - t);
    if (row < 0) continue;
    const int64_t index = t * batch.rows + row;
    stream->copy(first, count, batch, index);
    batch.first.values<bool>()[index] = true;
    pieces.push_back({.start = {.stream = stream, .slot = first}, .count = count, .index = index});
    if (stream != demonstrations_.get()) continue;
    // Importance weight: oversampling demonstrations must not increase their share of the loss.
    const auto weight = static_cast<float>(share_shown() / share_drawn());
    for (int64_t i = 0; i < std::min(count, episode.end - 1 - first); ++i)
      batch.imitation.values<float>()[index + i * batch.rows] = weight;
  }
  return pieces;
}

CalibrationBatch Replay::calibration_batch(int64_t most) const {
  return draw_calibration(spaces_.observation, slots(), most, [&](const Shape& chosen) {
    Batch batch(spaces_, 1, std::ssize(chosen));
    for (int64_t i = 0; i < batch.rows; ++i) {
      const auto [stream, slot] = locate(chosen[i]);
      stream->copy(slot, 1, batch, i);
    }
    return batch;
  });
}

}  // namespace reverie
