#pragma once

#include <utility>

#include "base/archive.h"
#include "config/config.h"

namespace reverie {

/// A run's progress, as totals over all its sessions.
struct Counters {
  int64_t env_steps = 0;
  int64_t updates = 0;
  int64_t iterations = 0;
  int64_t updates_due = 0;  // The value of `updates` at the end of the current iteration.
  // These two are stored rather than derived, so they stay correct when a resumed run changes its
  // batch size or adds environment copies.
  double trained_steps = 0;
  double earning_steps = 0;  // Environment steps collected after the prefill.
  double seconds = 0;
  Scalars phase_seconds;
  std::optional<double> eval_return;  // These three are from the latest evaluation.
  std::optional<double> held_out_loss;
  std::optional<Mode> better_mode;  // Set if the evaluation tried both modes.

  bool has_updates_due() const { return updates < updates_due; }
  /// Returns the run's progress: environment steps, or updates for an offline run.
  int64_t steps(const Config& config) const { return config.is_offline() ? updates : env_steps; }

  Scalars totals() const {
    Scalars row = {{"env_steps", env_steps},
                   {"updates", updates},
                   {"iterations", iterations},
                   {"seconds", seconds}};
    for (const auto& [phase, spent] : phase_seconds) row["seconds_" + phase] = spent;
    return row;
  }

  void serialize(const Archive& archive) {
    archive("env_steps", env_steps);
    archive("updates", updates);
    archive("iterations", iterations);
    archive("updates_due", updates_due);
    archive("seconds", seconds);
    archive("phase_seconds", phase_seconds);
    archive("eval_return", eval_return);
    archive("held_out_loss", held_out_loss);
    std::optional<double> explores;
    if (better_mode) explores = better_mode == Mode::kExplore ? 1 : 0;
    archive("explores", explores);
    if (explores) better_mode = explores == 1 ? Mode::kExplore : Mode::kEvaluate;
    archive("trained_steps", trained_steps);
    archive("earning_steps", earning_steps);
  }
};

/// Returns whether `steps` and `last` fall in different periods of `length`, and sets `last` to
/// `steps`.
inline bool enters_period(int64_t steps, int64_t length, int64_t& last) {
  return std::exchange(last, steps) / length != steps / length;
}

}  // namespace reverie
