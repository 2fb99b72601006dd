#pragma once

#include <deque>

#include "base/archive.h"
#include "spaces/steps.h"

namespace reverie {

/// How well a run keeps its control rate.
class Punctuality {
 public:
  void add(const ActionTiming& timing);
  /// The latency of the latest actions, and the count of all late ones. Nothing without a rate.
  Scalars metrics() const;
  void serialize(const Archive& archive) { archive("late_steps", late_); }

 private:
  std::deque<double> latencies_;
  std::optional<double> late_;
};

}  // namespace reverie
