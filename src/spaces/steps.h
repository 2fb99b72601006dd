#pragma once

#include <optional>

#include "base/array.h"
#include "spaces/space.h"

namespace reverie {

/// The reward and flags that came with one environment copy's observation.
struct Outcome {
  bool ends_episode() const { return terminated || truncated; }

  double reward = 0;
  bool first = false;  // The observation starts an episode, so no action led to it.
  bool terminated = false;
  bool truncated = false;
  bool unseen = false;  // The simulator lost the observation: the step counts, but is not stored.
};

/// The timing of an action that was sent at a fixed control rate.
struct ActionTiming {
  double latency = 0;  // The seconds from the observation until the action was ready.
  bool is_late = false;
};

/// The results of stepping some environment copies, with one row per copy.
struct Steps {
  Steps() = default;
  /// Allocates a row for each copy in `answering`, to be filled by `put`.
  Steps(const Space& space, Shape answering);

  int64_t size() const { return std::ssize(copies); }
  void put(int64_t row, Step step, bool first = false);
  /// Appends the rows of `more`, whose copies must come after these.
  void append(Steps more);

  Shape copies;  // The copies' indices, in order.
  std::vector<Outcome> outcomes;
  Arrays observation;

  // Both maps are keyed by the copy's index.
  std::map<int64_t, Scalars> infos;  // For episodes that have ended.
  // The action that ran instead of the one sent, in the same units.
  std::map<int64_t, Arrays> executed;

  std::optional<ActionTiming> timing;
};

/// Returns the indices 0 to count − 1.
Shape all_copies(int64_t count);

}  // namespace reverie
