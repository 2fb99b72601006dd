#include "replay/sequence_sampler.h"

#include <algorithm>

#include "base/rows.h"

namespace reverie {

SequenceSampler::SequenceSampler(const Replay& replay, const Config& config, const Path& folder)
    : replay_(replay),
      steps_(config.batch_length),
      state_bytes_(config.sizes().state_bytes()),
      new_from_(replay.streams().size()) {
  const auto pages = std::make_shared<StatePages>(state_bytes_, folder);
  for (size_t i = 0; i < replay.streams().size(); ++i)
    tables_.emplace_back(pages, folder / replay.name_of(i) / "context");
}

void SequenceSampler::note(const Array& states) {
  for (int64_t i = 0; const Stream& stream : replay_.streams()) {
    tables_[i].drop_before(stream.begin());
    tables_[i].put(stream.end() - 1, states.row(i));
    ++i;
  }
}

Batch SequenceSampler::sample(int64_t rows, Rng& rng) {
  Batch batch = replay_.empty_batch(steps_, rows);
  batch.previous_state = Array(DType::kUint8, {rows, state_bytes_});
  batch.previous_action = allocate(replay_.spaces().action, rows);
  sampled_.clear();
  for (int64_t row = 0; row < rows; ++row) {
    const Replay::Place place = replay_.draw_step(rng);
    std::optional<Window> window;
    if (!replay_.is_demonstration(place)) {
      window = take_new();
      if (!window) window = draw(rng);
    }
    if (window) {
      copy(sampled_[row] = *window, batch, row);
    } else {
      replay_.fill_row(place, batch, row, rng);
    }
  }
  return batch;
}

void SequenceSampler::refresh(const Array& states) {
  const int64_t rows = states.rows() / steps_;
  for (const auto& [row, window] : sampled_) {
    Shape own(steps_);
    for (int64_t t = 0; t < steps_; ++t) own[t] = t * rows + row;
    tables_[window.stream].put(window.before + 1, take_rows(states, own).bytes());
  }
}

int64_t SequenceSampler::count_in(const Stream& stream) const {
  return std::max<int64_t>(0, stream.end() - stream.begin() - steps_);
}

std::optional<SequenceSampler::Window> SequenceSampler::take_new() {
  std::optional<Window> oldest;
  for (size_t i = 0; const Stream& stream : replay_.streams()) {
    const int64_t before = std::max(new_from_[i], stream.begin());
    if (before + steps_ < stream.end() && (!oldest || before < oldest->before))
      oldest = {.stream = i, .before = before};
    ++i;
  }
  if (oldest) new_from_[oldest->stream] = oldest->before + steps_ + 1;
  return oldest;
}

std::optional<SequenceSampler::Window> SequenceSampler::draw(Rng& rng) const {
  const std::span<const Stream> streams = replay_.streams();
  int64_t count = 0;
  for (const Stream& stream : streams) count += count_in(stream);
  if (count == 0) return std::nullopt;
  int64_t index = rng.below(count);
  size_t i = 0;
  while (index >= count_in(streams[i])) index -= count_in(streams[i++]);
  return {{.stream = i, .before = streams[i].begin() + index}};
}

void SequenceSampler::copy(Window window, Batch& batch, int64_t row) const {
  const Stream& stream = replay_.streams()[window.stream];
  stream.copy(window.before + 1, steps_, batch, row);
  Batch before(replay_.spaces(), 1, 1);
  stream.copy(window.before, 1, before, 0);
  put_row(batch.previous_action, row, before.action);
  if (!tables_[window.stream].get(window.before, batch.previous_state.row(row)))
    batch.first.values<bool>()[row] = true;
}

bool SequenceSampler::serialize(const Archive& archive) {
  bool is_whole = true;
  for (const auto [first, count] : replay_.file_groups()) {
    const Archive shared = archive.under(replay_.name_of(first));
    if (archive.restores() && shared.is_empty()) continue;
    for (int64_t i = first; i < first + count; ++i)
      archive.under(replay_.name_of(i))("new_from", new_from_[i]);
    is_whole &= tables_[first].serialize(shared, std::span(tables_).subspan(first + 1, count - 1));
  }
  return is_whole;
}

void SequenceSampler::discard_before(const Archive& checkpoint) const {
  for (const Slice group : replay_.file_groups())
    tables_[group.first].discard_before(checkpoint.under(replay_.name_of(group.first)));
}

}  // namespace reverie
