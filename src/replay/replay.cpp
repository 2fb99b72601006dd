#include "replay/replay.h"

#include <algorithm>
#include <stdexcept>
#include "replay/calibration.h"

namespace reverie {

Replay::Replay(const Spaces& spaces, int64_t streams, int64_t capacity,
               const ReplayOptions& options)
    : spaces_(spaces),
      demonstrations_(options.demonstrations ? options.demonstrations
                                             : std::make_shared<Stream>(spaces)),
      least_share_(options.least_share),
      capacity_(capacity),
      first_stream_(options.first_stream) {
  for (int64_t i = 0; i < streams; ++i) {
    ByteLog byte_log;
    if (options.folder) {
      byte_log = {options.memory_bytes / static_cast<double>(streams),
                  std::make_shared<SegmentDisk>(*options.folder / name_of(i))};
    }
    streams_.emplace_back(spaces, std::move(byte_log));
  }
}

std::string Replay::name_of(size_t stream) const { return std::to_string(first_stream_ + stream); }

void Replay::serialize(const Archive& archive) {
  steps_ = 0;
  for (size_t i = 0; i < streams_.size(); ++i) {
    const Archive own = archive.under(name_of(i));
    if (!archive.restores() || !own.is_empty()) streams_[i].serialize(own);
    steps_ += streams_[i].steps();
  }
}

void Replay::discard_before(const Archive& checkpoint) const {
  for (size_t i = 0; i < streams_.size(); ++i)
    streams_[i].discard_before(checkpoint.under(name_of(i)));
}

void Replay::start_episode(int64_t stream, const Arrays& observation) {
  streams_.at(stream).start_episode(observation);
}

void Replay::append(int64_t stream, const Arrays& action, const Step& step) {
  streams_.at(stream).append(action, step);
  ++steps_;
  while (steps_ > capacity_) evict();
}

void Replay::evict() {
  // The streams grow at one pace, so the longest reaches furthest back.
  Stream& stream = *std::ranges::max_element(streams_, {}, &Stream::steps);
  const Stream::Episode oldest = stream.episode_at(stream.begin());
  // An episode that is still being played may never end, so it loses one step at a time.
  const bool finished = oldest.end < stream.end();
  steps_ -= stream.steps();
  stream.drop_before(finished ? oldest.end : oldest.begin + 1);
  steps_ += stream.steps();
}

int64_t Replay::episodes() const {
  int64_t count = 0;
  for (const Stream& stream : streams_) count += stream.episodes();
  return count;
}

int64_t Replay::slots() const { return steps_ + episodes() + demonstrations_->end(); }

double Replay::share_shown() const {
  const auto shown = static_cast<double>(demonstrations_->steps());
  return shown / (shown + static_cast<double>(steps_));
}

Replay::Place Replay::locate(int64_t index) const {
  for (const Stream& stream : streams_) {
    if (stream.begin() + index < stream.end()) {
      return {.stream = &stream, .slot = stream.begin() + index};
    }
    index -= stream.end() - stream.begin();
  }
  return {.stream = demonstrations_.get(), .slot = index};
}

Replay::Place Replay::draw_step(Rng& rng) const {
  const int64_t shown = demonstrations_->steps();
  if (steps_ + shown == 0) throw std::logic_error("the replay is empty");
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
    // Drawing them more often does not make them count for more.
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
