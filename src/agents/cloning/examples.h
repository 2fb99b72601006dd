#pragma once

#include "nn/observation.h"

namespace reverie::cloning {

using nn::Tensor;

/// The context that the memory needs for N = T·B steps. Both tensors are undefined without memory.
struct History {
  Tensor state;  // [B, units]: the memory before step 0.
  Tensor first;  // [T, B] bool: an episode begins here.

  void parts(auto&& part) {
    part("state", state);
    part("first", first);
  }
};

/// What followed each step's chunk of actions, or for MARWIL the rest of its episode. See `Batch`.
struct Outcomes {
  Tensor returns;  // [N]
  Tensor discounts;
  nn::Observations observations;
  // With memory, the index of each final slot replaces `observations`. An index of N or more lies
  // beyond the batch.
  Tensor slots;

  void parts(auto&& part) {
    part("returns", returns);
    part("discounts", discounts);
    part("observations", observations);
    part("slots", slots);
  }
};

/// N recorded steps, time-major, in the form that the networks take.
struct Examples {
  nn::Observations observations;
  Tensor actions;  // [N, K·A]: a chunk of K actions.
  Tensor counts;   // [N]: 0 at a step that has no action. Undefined if every step has one.
  History history;
  History critics_history;
  Outcomes outcomes;
  Tensor noise;  // [N, K·values], normal. Only for a flow.
  Tensor times;  // [N, 1], uniform. Only for a flow.

  void parts(auto&& part) {
    part("observations", observations);
    part("actions", actions);
    part("counts", counts);
    part("history", history);
    part("critics_history", critics_history);
    part("outcomes", outcomes);
    part("noise", noise);
    part("times", times);
  }
};

/// Returns the mean of `x`, [N], weighted by `counts`. The weights are normalised over all
/// learners.
Tensor mean_over(const Tensor& counts, const Tensor& x);

}  // namespace reverie::cloning
