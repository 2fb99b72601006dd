#pragma once

#include <optional>

#include "base/array.h"
#include "spaces/space.h"

namespace reverie {

/// How one copy of an environment came to an observation.
struct Outcome {
  bool ends_episode() const { return terminated || truncated; }

  double reward = 0;
  bool first = false;  // It starts an episode, so no action led to it.
  bool terminated = false;
  bool truncated = false;
  bool unseen = false;  // The simulator has lost it, so the step counts but cannot be learned from.
};

/// Of an action that was sent at a fixed rate.
struct ActionTiming {
  double latency = 0;  // The seconds from the observation until the action was ready.
  bool is_late = false;
};

/// What some copies of an environment answered. Each has a row.
struct Steps {
  Steps() = default;
  /// With rows for those copies, for `put` to fill.
  Steps(const Space& space, Shape answering);

  int64_t size() const { return std::ssize(copies); }
  void put(int64_t row, Step step, bool first = false);
  /// Adds the rows of later copies.
  void append(Steps more);

  Shape copies;  // Their numbers, in order.
  std::vector<Outcome> outcomes;
  Arrays observation;

  // These two go by the copies' numbers.
  std::map<int64_t, Scalars> infos;    // Of episodes that have ended.
  std::map<int64_t, Arrays> executed;  // In place of the action that was sent, and in its units.

  std::optional<ActionTiming> timing;
};

/// 0 to count − 1.
Shape all_copies(int64_t count);

}  // namespace reverie
