#pragma once

#include "agents/agent.h"
#include "agents/cloning/network.h"
#include "nn/runtime/backend.h"

namespace reverie::cloning {

/// All that acting needs.
struct Model {
  Network network;
  nn::ObservationScale scale;
  nn::Backend backend;
};

/// In each row it plays a chunk of actions to its end, and then chooses the next.
class ClonedPolicy final : public BatchPolicy {
 public:
  ClonedPolicy(Model model, const PolicyOptions& options);

  Arrays act(const Arrays& observation, const Array& first) override;

 private:
  /// [rows, K·A]
  Tensor choose(const Features& features, const Tensor& mask) const;

  Model model_;
  PolicyOptions options_;
  int64_t steps_ = 0;
  Tensor state_;  // Of the memory.
  Tensor queue_;  // [rows, K·A]: each row's next actions.
  Shape queued_;  // How many of those it has.
};

}  // namespace reverie::cloning
