#include "data/episodes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "replay/calibration.h"
#include "replay/replay.h"

namespace reverie::data {
namespace {

/// A policy with memory is evaluated on whole episodes, in pieces of at most this many steps.
constexpr int64_t kLongestJudged = 1024;

/// Returns the last slot of the episode that contains `slot`. The last slot has no action.
int64_t last_slot(const Stream& stream, int64_t slot) { return stream.episode_at(slot).end - 1; }

void add_chunks(const Episodes& episodes, const Shape& slots, Batch& batch) {
  const Stream& stream = *episodes.stream;
  const int64_t count = std::ssize(slots);
  batch.chunk = allocate(stream.spaces().action, episodes.spec.chunk * count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t last = last_slot(stream, slots[i]);
    for (int64_t k = 0; k < episodes.spec.chunk && slots[i] < last; ++k)
      stream.copy_action(std::min(slots[i] + k, last - 1), batch.chunk, k * count + i);
  }
}

void add_returns(const Episodes& episodes, const Shape& slots, Batch& batch) {
  const auto& [stream, spec, gamma, episode_returns] = episodes;
  const bool is_whole = spec.returns == Returns::kOfEpisode;
  const int64_t count = std::ssize(slots);
  Batch finals(stream->spaces(), 1, count);
  Array distances(DType::kInt64, {count});
  batch.returns = batch.final_discount = Array(DType::kFloat32, {count});
  for (int64_t i = 0; i < count; ++i) {
    const int64_t left = last_slot(*stream, slots[i]) - slots[i];
    const int64_t distance = is_whole ? left : std::min(left, spec.chunk);
    stream->copy(slots[i] + distance, 1, finals, i);
    distances.values<int64_t>()[i] = distance;

    double sum = is_whole ? episode_returns[slots[i]] : 0;
    for (int64_t k = distance; k > 0 && !is_whole; --k)
      sum = stream->reward(slots[i] + k) + gamma * sum;
    batch.returns.values<float>()[i] = static_cast<float>(sum);
    // With gamma = 1 the value after a truncation is unbounded, so it is not bootstrapped.
    if (!finals.terminal.values<bool>()[i] && (gamma < 1 || distance < left))
      batch.final_discount.values<float>()[i] = static_cast<float>(std::pow(gamma, distance));
  }
  if (spec.draw == Draw::kLanes) {
    batch.final_distance = std::move(distances);
  } else {
    batch.final_observation = std::move(finals.observation);
  }
}

/// Builds a batch of `rows` sequences from `slots`, which are in time-major order.
Batch batch_of(const Episodes& episodes, const Shape& slots, int64_t rows) {
  const Stream& stream = *episodes.stream;
  const int64_t count = std::ssize(slots);
  Batch batch(stream.spaces(), count / std::max<int64_t>(rows, 1), rows);
  for (int64_t i = 0; i < count; ++i) stream.copy(slots[i], 1, batch, i);
  if (episodes.spec.draw == Draw::kLanes) {
    batch.imitation = Array(DType::kFloat32, {count});
    for (int64_t i = 0; i < count; ++i)
      batch.imitation.values<float>()[i] = slots[i] < last_slot(stream, slots[i]) ? 1 : 0;
  }
  if (episodes.spec.chunk > 1) add_chunks(episodes, slots, batch);
  if (episodes.spec.returns != Returns::kNone) add_returns(episodes, slots, batch);
  return batch;
}

/// Returns the slots that one learner's lanes cover in an update. Lanes start evenly spaced, each
/// with a small random offset, and wrap around at the end of the data.
Shape slots_along_lanes(const Config& config, int64_t stored, int64_t update, int64_t learner) {
  const BatchSpec spec = config.batch();
  const Shape lanes = lanes_in(config, update, learner);
  const int64_t rows = std::ssize(lanes);
  Shape slots(spec.steps * rows);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t lane = learner * rows * kLanesOfARow + lanes[row];
    const int64_t start = lane * stored / (spec.rows * kLanesOfARow) +
                          Rng(derive(config.seed, lane)).below(spec.steps);
    for (int64_t t = 0; t < spec.steps; ++t)
      slots[t * rows + row] = (start + update / kLanesOfARow * spec.steps + t) % stored;
  }
  return slots;
}

}  // namespace

Shape lanes_in(const Config& config, int64_t update, int64_t learner) {
  const auto [round, turn] = std::div(update, kLanesOfARow);
  const uint64_t seed = derive(derive(config.seed, Purpose::kReplay), round);
  const Slice rows = slice_of(config.batch().rows, learner, config.learners());
  Shape lanes(rows.count);
  for (int64_t row = 0; row < rows.count; ++row)
    lanes[row] = row * kLanesOfARow + permuted(turn, kLanesOfARow, derive(seed, rows.first + row));
  return lanes;
}

Batch Episodes::batch(const Config& config, int64_t update, int64_t learner) const {
  const uint64_t seed = derive(config.seed, Purpose::kReplay);
  const int64_t all_rows = config.batch().rows;
  const Slice rows = slice_of(all_rows, learner, config.learners());
  if (spec.draw == Draw::kSteps) return shuffled(update * all_rows + rows.first, rows.count, seed);
  if (spec.draw == Draw::kLanes)
    return batch_of(*this, slots_along_lanes(config, stream->end(), update, learner), rows.count);
  Rng rng(derive(seed, update));
  return Replay(stream->spaces(), 0, 0, {.demonstrations = stream})
      .sample_rows(config.batch().steps, rows, rng);
}

Batch Episodes::gather(std::span<const int64_t> steps) const {
  Shape slots;
  for (const int64_t step : steps) slots.push_back(stream->slot_of_step(step));
  return batch_of(*this, slots, std::ssize(slots));
}

Batch Episodes::shuffled(int64_t first, int64_t count, uint64_t seed) const {
  Shape picked(count);
  for (int64_t i = 0; i < count; ++i) {
    const auto [epoch, place] = std::div(first + i, steps());
    picked[i] = permuted(place, steps(), derive(seed, epoch));
  }
  return gather(picked);
}

CalibrationBatch Episodes::calibration_batch(int64_t most) const {
  CalibrationBatch typical = draw_calibration(stream->spaces().observation, steps(), most,
                                              [&](const Shape& chosen) { return gather(chosen); });
  if (spec.returns != Returns::kOfChunk) return typical;
  // A sample could miss rare rewards, so one return is computed from the RMS of all rewards.
  double squares = 0;
  for (int64_t slot = 0; slot < stream->end(); ++slot) squares += std::pow(stream->reward(slot), 2);
  const double size = std::sqrt(squares / static_cast<double>(steps()));
  typical.returns = Array::floats({static_cast<double>(spec.chunk) * size});
  return typical;
}

double Episodes::mean_loss(Config config, int64_t most,
                           const std::function<double(const Batch&)>& loss) const {
  config.num_learners = 0;
  const int64_t wanted = std::min(steps(), most);
  double sum = 0;
  for (int64_t done = 0, count = 0; done < wanted; done += count) {
    count = std::min(config.batch_slots(), wanted - done);
    if (spec.draw != Draw::kLanes) {
      const bool has_rows = spec.draw == Draw::kSequences;
      sum += static_cast<double>(count) *
             loss(has_rows ? batch(config, done) : shuffled(done, count, 0));
      continue;
    }
    const int64_t slot = stream->slot_of_step(done);
    count = std::min({last_slot(*stream, slot) - slot, wanted - done, kLongestJudged});
    Shape slots(count);
    std::iota(slots.begin(), slots.end(), slot);
    sum += static_cast<double>(count) * loss(batch_of(*this, slots, 1));
  }
  return sum / static_cast<double>(wanted);
}

}  // namespace reverie::data
