#include "replay/replay.h"

#include <algorithm>
#include <stdexcept>

namespace reverie {

Replay::Replay(const Spaces& spaces, int64_t streams, int64_t capacity)
    : spaces_(spaces), streams_(streams, Stream(spaces)), capacity_(capacity) {}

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

Replay::Place Replay::locate(int64_t index) const {
  for (const Stream& stream : streams_) {
    if (stream.begin() + index < stream.end()) {
      return {.stream = &stream, .slot = stream.begin() + index};
    }
    index -= stream.end() - stream.begin();
  }
  throw std::out_of_range("the replay has no such slot");
}

Replay::Place Replay::draw_step(Rng& rng) const {
  if (steps_ == 0) throw std::logic_error("the replay is empty");
  for (const int64_t count = slots();;) {
    const Place place = locate(rng.below(count));
    if (place.slot + 1 < place.stream->episode_at(place.slot).end) return place;
  }
}

Batch Replay::sample(int64_t steps, int64_t rows, Rng& rng) const {
  Batch batch(spaces_, steps, rows);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t t = 0; t < steps;) {
      const auto [stream, drawn] = draw_step(rng);
      const Stream::Episode episode = stream->episode_at(drawn);
      batch.first.values<bool>()[t * rows + row] = true;
      for (int64_t slot = t == 0 ? drawn : episode.begin; slot < episode.end && t < steps;
           ++slot, ++t) {
        stream->copy(slot, batch, t * rows + row);
      }
    }
  }
  return batch;
}

Arrays Replay::observations(int64_t most) const {
  const int64_t stored = slots();
  Batch batch(spaces_, std::min(most, stored), 1);
  for (int64_t i = 0; i < batch.steps; ++i) {
    const auto [stream, slot] = locate(i * stored / batch.steps);
    stream->copy(slot, batch, i);
  }
  return batch.observation;
}

}  // namespace reverie
