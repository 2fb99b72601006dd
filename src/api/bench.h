#pragma once

#include "train/plan.h"

namespace reverie {

struct Timing {
  double seconds_per_update;  // The median.
  double seconds_per_act;     // The same, for a step in all of one learner's environments.
  double peak_bytes;          // Of all the learners' processes.
  double product_rate;        // Of large matrices on one learner's threads, in operations a second.
  /// Of one thread's time for an update, what more threads cannot shorten. Only for a CPU's
  /// capture.
  std::optional<double> serial_share;
  std::optional<nn::GpuUsage> gpu;
};

/// Times whole updates on random data, each with its draw from the replay, after three to warm up
/// and to capture. Then times as many steps of acting.
Timing time_updates(const Plan& plan, int64_t updates);

}  // namespace reverie
