#pragma once

#include "nn/observation.h"

namespace reverie::cloning {

using nn::Tensor;

/// Where N = T·B slots stand in their episodes. Both are undefined without memory.
struct History {
  Tensor state;  // [B, units]: the memory before step 0.
  Tensor first;  // [T, B] bool: an episode begins here.

  void parts(auto&& part) {
    part("state", state);
    part("first", first);
  }
};

/// What followed each slot's chunk of actions, or for MARWIL its whole episode; see Batch.
struct Outcomes {
  Tensor returns;  // [N]
  Tensor discounts;
  nn::Observations observations;
  Tensor slots;  // With memory, in place of the observations. From N on, they lie beyond the batch.

  void parts(auto&& part) {
    part("returns", returns);
    part("discounts", discounts);
    part("observations", observations);
    part("slots", slots);
  }
};

/// N recorded slots, time-major, as the networks take them.
struct Examples {
  nn::Observations observations;
  Tensor actions;  // [N, K·A]: a chunk of K.
  Tensor counts;   // [N]: 0 in a slot that has no action. Undefined if all have one.
  History history;
  History critics_history;
  Outcomes outcomes;
  Tensor noise;  // For a flow: [N, K·values], normal.
  Tensor times;  // And [N, 1], uniform.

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

/// Of `x`, [N], over the slots that count among all learners'.
Tensor mean_over(const Tensor& counts, const Tensor& x);

}  // namespace reverie::cloning
