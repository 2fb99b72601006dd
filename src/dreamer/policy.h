#pragma once

#include "dreamer/translator.h"
#include "nn/backend.h"

namespace reverie::dreamer {

/// Tracks each environment with the posterior, and asks the actor.
class DreamerPolicy final : public LivePolicy {
 public:
  DreamerPolicy(Networks networks, Translator translator, nn::Backend backend,
                const PolicyOptions& options);

  Arrays act(const Arrays& observation, const Array& first) override;
  Array states() const override;
  void keep(const Archive& archive) override;

 private:
  Networks networks_;
  Translator translator_;
  nn::Backend backend_;
  PolicyOptions options_;
  int64_t steps_ = 0;
  std::optional<State> state_;
  Tensor action_;
};

}  // namespace reverie::dreamer
