#pragma once

#include <functional>

#include "config/config.h"
#include "replay/stream.h"

namespace reverie::data {

/// For a policy with memory, each row of the batch has this many lanes, which take turns. A lane
/// walks through the data in order, so that a row can go on from the state in which its last ended.
/// Many lanes keep one batch unlike the next.
constexpr int64_t kLanesOfARow = 16;

/// The lane that each of one learner's rows follows in that update, counted among its own.
Shape lanes_in(const Config& config, int64_t update, int64_t learner);

/// Episodes in the agent's fields and units, ready to be drawn from by several threads at once.
struct Episodes {
  std::shared_ptr<Stream> stream;
  BatchSpec spec{};  // One learner's.
  double gamma = 0;
  std::vector<float> returns;  // Only for MARWIL: from each slot to its episode's last, discounted.

  int64_t steps() const { return stream->steps(); }

  /// What the config's algorithm trains on in that update: one learner's share of it.
  Batch batch(const Config& config, int64_t update, int64_t learner = 0) const;
  /// A batch of one step, with `steps` for its rows.
  Batch gather(std::span<const int64_t> steps) const;
  /// Rows [first, first + count) of an endless order that goes through all the steps once in each
  /// epoch, and is shuffled anew for the next.
  Batch shuffled(int64_t first, int64_t count, uint64_t seed) const;
  /// All the steps, or evenly spaced ones if there are more than `most`.
  CalibrationBatch calibration_batch(int64_t most) const;
  /// Over about `most` steps, which are the same every time.
  double mean_loss(Config config, int64_t most,
                   const std::function<double(const Batch&)>& loss) const;
};

}  // namespace reverie::data
