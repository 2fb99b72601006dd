#pragma once

#include "run/plan.h"

namespace reverie {

struct Timing {
  double seconds_per_update;  // The median.
  double peak_bytes;          // Of the whole process.
};

/// Times whole updates on random data, each with its draw from the replay, after two to warm up.
Timing time_updates(const Plan& plan, int64_t updates);

}  // namespace reverie
