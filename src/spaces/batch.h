#pragma once

#include "base/array.h"
#include "spaces/space.h"

namespace reverie {

/// Experience in `steps` × `rows` slots, time-major along the first axis of each array.
/// An episode of n actions fills n + 1 slots.
struct Batch {
  Batch(const Spaces& spaces, int64_t step_count, int64_t row_count)
      : steps(step_count),
        rows(row_count),
        observation(allocate(spaces.observation, steps * rows)),
        action(allocate(spaces.action, steps * rows)),
        reward(DType::kFloat32, {steps * rows}),
        first(DType::kBool, {steps * rows}),
        terminal(DType::kBool, {steps * rows}) {}

  int64_t steps;
  int64_t rows;
  Arrays observation;
  Arrays action;   // Chosen after seeing the observation, in the agent's units.
  Array reward;    // Received on arriving at the observation.
  Array first;     // Nothing before this slot leads to it.
  Array terminal;  // The environment terminated here.

  /// How much each slot's action is to be imitated, if slots differ in that.
  Array imitation;

  // Only for agents that ask.
  Arrays
      chunk;  // [K·slots]: each slot's action, then each one's next... An episode's last repeats.
  // The discounted rewards from here to a final slot, the observation there, and the discount of
  // its value, which is 0 if the task ended.
  Array returns;
  Arrays final_observation;
  Array final_discount;
  Array final_distance;  // In steps. Lanes have it in place of the observation.

  // What came before step 0, with one row for each of the batch's. Without these, and in rows that
  // are `first` at step 0, the agent starts afresh.
  Array previous_state;  // As `Agent::states` gives it.
  Arrays previous_action;
};

/// Steps from all over the experience, in no order.
struct CalibrationBatch {
  Arrays observation;
  Arrays action;
  Array returns;  // These two as a batch's.
  Array final_discount;
};

}  // namespace reverie
