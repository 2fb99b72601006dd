#pragma once

#include "train/plan.h"

namespace reverie {

struct Timing {
  double seconds_per_update;  // The median.
  double seconds_per_act;     // The median, for one step of all of a learner's environments.
  double peak_bytes;          // Summed over all the learners' processes.
  double product_rate;        // FLOP/s of large matmuls on one learner's threads.
  /// The fraction of an update's single-threaded time that more threads cannot shorten. It is known
  /// only for an update that was captured on a CPU.
  std::optional<double> serial_share;
  std::optional<nn::GpuUsage> gpu;
};

/// Times whole updates on random data, including sampling from the replay buffer. Three untimed
/// updates come first, for warm-up and capture. Then times the same number of acting steps.
Timing time_updates(const Plan& plan, int64_t updates);

}  // namespace reverie
