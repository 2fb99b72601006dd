#pragma once

#include "agents/agent.h"
#include "env/pool.h"
#include "spaces/action_units.h"

namespace reverie {

/// The result of one call to a pool: a step, or a reset of some copies.
struct Turn {
  Steps steps;
  Arrays actions;               // What each copy executed, in the agent's units.
  std::optional<Array> states;  // The policy's recurrent states, if requested.
  int64_t count = 0;            // Environment steps taken, not counting automatic resets.
};

/// Steps the first `rows` copies of a pool, and keeps each copy's latest observation. The pool must
/// outlive the player.
class Player {
 public:
  Player(EnvPool& envs, ActionUnits units, int64_t rows);

  int64_t rows() const { return first_.rows(); }
  const Arrays& observations() const { return observations_; }

  /// Makes the next `reset` reset every copy, with the given seeds. Without this call, `reset`
  /// resets only the copies whose episodes have ended.
  void plan_resets(const std::function<uint64_t(int64_t copy)>& seed_of);
  bool needs_reset() const { return !resets_.empty(); }
  Turn reset();

  /// Both step `copies` once. If an environment executes a different action, the policy is told.
  Turn step(const Shape& copies, BatchPolicy& policy, bool notes_states = false);
  Turn step_at_random(const Shape& copies, Rng& rng);

  /// Saves or restores the player, and returns whether the unfinished episodes were kept.
  bool serialize(const Archive& archive);

 private:
  Turn send(const Shape& copies, Arrays actions);
  void see(const Steps& steps);

  EnvPool& envs_;
  ActionUnits units_;
  EnvPool::Resets resets_;
  Arrays observations_;
  Array first_;
};

}  // namespace reverie
