#pragma once

#include <functional>

#include "spaces/batch.h"

namespace reverie {

/// Returns all `stored` steps, or `most` evenly spaced steps if there are more. `gather` returns a
/// batch with one sequence of length 1 for each given step. Thousands of large images would not fit
/// in memory, so `gather` is called for a few steps at a time, and only the brightest pixel value
/// of each call's images is kept.
CalibrationBatch draw_calibration(const Space& observation, int64_t stored, int64_t most,
                                  const std::function<Batch(const Shape& steps)>& gather);

}  // namespace reverie
