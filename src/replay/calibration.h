#pragma once

#include <functional>

#include "spaces/batch.h"

namespace reverie {

/// Takes evenly spaced ones of `stored` steps, or all if there are no more than `most`. `gather`
/// gives a batch of one step, with those for its rows. It is asked for a few at a time, since
/// thousands of large images would not fit in memory. Of those, only the brightest values are kept.
CalibrationBatch draw_calibration(const Space& observation, int64_t stored, int64_t most,
                                  const std::function<Batch(const Shape& steps)>& gather);

}  // namespace reverie
