#pragma once

#include "core/agent.h"
#include "core/files.h"
#include "run/plan.h"

namespace reverie {

/// How far a run has come, in lifetime totals.
struct Counters {
  int64_t env_steps = 0;
  int64_t updates = 0;
  int64_t iterations = 0;
  int64_t updates_due = 0;  // By the end of the iteration that has begun.
  double seconds = 0;
  std::optional<double> eval_return;  // These two are the latest evaluation's.
  std::optional<double> held_out_loss;
  std::optional<double> best_merit;

  /// What the run's progress is counted in: environment steps, or on data alone, updates.
  int64_t steps(const Config& config) const { return config.is_offline() ? updates : env_steps; }
  Scalars totals() const;
};

/// Writes a new folder, which appears only once it is complete.
void save_checkpoint(const Path& folder, const Plan& plan, const Counters& counters,
                     const Agent& agent, bool with_optimizer);

struct Checkpoint {
  Plan plan;
  std::unique_ptr<Agent> agent;
};

/// Throws InputError if the folder is damaged, or from a later release.
Checkpoint load_checkpoint(const Path& folder);

bool is_checkpoint(const Path& folder);

}  // namespace reverie
