#pragma once

#include "agents/agent.h"
#include "agents/cloning/network.h"
#include "nn/runtime/backend.h"

namespace reverie::cloning {

/// Everything that acting needs.
struct Model {
  Network network;
  nn::ObservationScale scale;
  nn::Backend backend;
};

/// In each environment copy, this policy plays a chunk of actions to its end before it chooses the
/// next chunk.
class ClonedPolicy final : public BatchPolicy {
 public:
  ClonedPolicy(Model model, const PolicyOptions& options);

  Arrays act(const Arrays& observation, const Array& first) override;

 private:
  /// Returns a new chunk of actions for each environment copy, [rows, K·A].
  Tensor choose(const Features& features, const Tensor& mask) const;

  Model model_;
  PolicyOptions options_;
  int64_t steps_ = 0;
  Tensor state_;  // The memory's state.
  Tensor queue_;  // [rows, K·A]: each environment copy's next actions.
  Shape queued_;  // How many actions each copy has left in `queue_`.
};

}  // namespace reverie::cloning
