#pragma once

#include "agents/agent.h"
#include "env/pool.h"
#include "spaces/action_units.h"

namespace reverie {

/// One call to a pool: a step, or the start of some episodes.
struct Turn {
  Steps steps;
  Arrays actions;               // That each copy executed, in the agent's units.
  std::optional<Array> states;  // In which they were chosen, if those are wanted.
  int64_t count = 0;            // Of the actions that were played, and not ignored by a reset.
};

/// Plays the first `rows` copies of a pool, which must outlive it, and keeps what each saw last.
class Player {
 public:
  Player(EnvPool& envs, ActionUnits units, int64_t rows);

  int64_t rows() const { return first_.rows(); }
  const Arrays& observations() const { return observations_; }

  /// The next `reset` starts all copies anew, each from its seed. Otherwise it starts those whose
  /// episodes have ended.
  void plan_resets(const std::function<uint64_t(int64_t copy)>& seed_of);
  bool needs_reset() const { return !resets_.empty(); }
  Turn reset();

  /// Both step those copies once. A policy learns of any action that was replaced.
  Turn step(const Shape& copies, BatchPolicy& policy, bool notes_states = false);
  Turn step_at_random(const Shape& copies, Rng& rng);

  /// Returns whether the episodes under way were kept.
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
