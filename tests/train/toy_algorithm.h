#pragma once

#include <functional>

#include "agents/agent.h"

namespace reverie::testing {

/// The agent of `algorithm=toy`. Its one weight counts its updates.
class ToyAgent final : public Agent {
 public:
  std::unique_ptr<BatchPolicy> policy(const PolicyOptions& /*options*/) const override {
    return nullptr;
  }
  void calibrate(const CalibrationBatch& /*calibration*/) override {}
  void update(const Batch& batch, int64_t steps) override;
  double loss(const Batch& /*batch*/) const override { return loss_after(updates_); }
  Scalars metrics() const override { return {{"toy_rows", rows_}}; }
  int64_t skipped_in_a_row() const override { return 0; }
  Arrays weights() const override { return {{"updates", Array::integer(updates_)}}; }
  void load_weights(const Arrays& weights) override;
  Arrays optimizer_state() const override { return weights(); }
  void load_optimizer_state(const Arrays& /*state*/) override {}

  /// Lowest after 4 updates.
  static double loss_after(int64_t updates) { return std::abs(static_cast<double>(updates - 4)); }
  /// Called before each update, with the number done.
  std::function<void(int64_t)> hook = [](int64_t) {};

 private:
  int64_t updates_ = 0;
  double rows_ = 0;
};

void add_toy_algorithm();

}  // namespace reverie::testing
