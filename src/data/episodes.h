#pragma once

#include <functional>

#include "config/config.h"
#include "replay/stream.h"

namespace reverie::data {

/// For a policy with memory, each sequence of the batch takes turns among this many lanes. A lane
/// is a cursor that moves through the data in order, so each of its sequences can continue from the
/// recurrent state in which the previous one ended. Many lanes keep consecutive batches different.
constexpr int64_t kLanesOfARow = 16;

/// Returns the lane that each of a learner's sequences follows in an update. Lanes are numbered
/// within the learner.
Shape lanes_in(const Config& config, int64_t update, int64_t learner);

/// Episodes converted to the agent's fields and units. Several threads may sample at once.
struct Episodes {
  std::shared_ptr<Stream> stream;
  BatchSpec spec{};  // For one learner.
  double gamma = 0;
  std::vector<float> returns;  // MARWIL only: each slot's discounted return to the episode's end.

  int64_t steps() const { return stream->steps(); }

  /// Returns one learner's share of the batch that the configured algorithm trains on in an update.
  Batch batch(const Config& config, int64_t update, int64_t learner = 0) const;
  /// Returns a batch with one sequence of length 1 for each index in `steps`.
  Batch gather(std::span<const int64_t> steps) const;
  /// Returns steps [first, first + count) of an endless shuffled order. The order visits every step
  /// once per epoch, and is reshuffled for each epoch.
  Batch shuffled(int64_t first, int64_t count, uint64_t seed) const;
  /// Returns all steps, or `most` evenly spaced steps if there are more.
  CalibrationBatch calibration_batch(int64_t most) const;
  /// Returns the mean loss over about `most` steps. Every call uses the same steps.
  double mean_loss(Config config, int64_t most,
                   const std::function<double(const Batch&)>& loss) const;
};

}  // namespace reverie::data
