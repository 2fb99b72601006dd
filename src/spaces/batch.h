#pragma once

#include "base/array.h"
#include "spaces/space.h"

namespace reverie {

/// A batch of `rows` sequences, each `steps` slots long. A slot is one observation, with the reward
/// for arriving there and the action taken there, so an episode of n actions fills n + 1 slots. The
/// first axis of each array is time-major: step t of sequence b is at index t · rows + b.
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
  Array first;     // The slot does not continue from the previous slot.
  Array terminal;  // The environment terminated here.

  /// The weight of each slot's action in the imitation loss. Empty if all slots count equally.
  Array imitation;

  // The members below are filled only for agents that need them.

  // Action chunks, [K·slots]: entry k · slots + i is the action k steps after slot i. Past the end
  // of an episode, its last action repeats.
  Arrays chunk;
  // For bootstrapping: the discounted sum of rewards from this slot to a final slot, the
  // observation at the final slot, and the discount on that observation's value (0 after a
  // termination).
  Array returns;
  Arrays final_observation;
  Array final_discount;
  Array final_distance;  // Steps to the final slot. With lanes, replaces `final_observation`.

  // The state and action before step 0, with one entry per sequence. The agent starts from the
  // initial state if these are empty, or if the sequence is `first` at step 0.
  Array previous_state;  // In the form that `Agent::states` returns.
  Arrays previous_action;
};

/// Steps taken from across all stored experience, in no particular order.
struct CalibrationBatch {
  Arrays observation;
  Arrays action;
  Array returns;  // `returns` and `final_discount` are as in Batch.
  Array final_discount;
};

}  // namespace reverie
