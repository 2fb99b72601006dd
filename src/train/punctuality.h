#pragma once

#include <deque>

#include "base/archive.h"
#include "spaces/steps.h"

namespace reverie {

/// Measures how well a real-time run keeps its control rate.
class Punctuality {
 public:
  void add(const ActionTiming& timing);
  /// Returns the recent actions' latency and the total number of late steps. Empty without a
  /// control rate.
  Scalars metrics() const;
  void serialize(const Archive& archive) { archive("late_steps", late_); }

 private:
  std::deque<double> latencies_;
  std::optional<double> late_;
};

}  // namespace reverie
