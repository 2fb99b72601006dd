#pragma once

#include "config/config.h"
#include "replay/context.h"
#include "replay/replay.h"

namespace reverie {

/// Draws from a replay as the 2025 recipe does. A row is a window of one stream, which may cross
/// the ends of episodes, and comes with the model's state at the slot before it.
class SequenceSampler {
 public:
  /// `config` is this learner's share. The states are saved under `folder`.
  SequenceSampler(const Replay& replay, const Config& config, const Path& folder);

  /// Stores the states in which a policy has just chosen each stream's next action.
  void note(const Array& states);

  /// First takes each new window that overlaps no earlier one, and then any with equal chances.
  /// Demonstrations have no states, so their rows are drawn as the replay itself draws them.
  Batch sample(int64_t rows, Rng& rng);
  /// Stores the states that an update has found for the slots of the latest sample.
  void refresh(const Array& states);

  /// As a Replay's. The first returns false if states are gone, whose rows then start afresh.
  bool serialize(const Archive& archive);
  void discard_before(const Archive& checkpoint) const;

 private:
  struct Window {
    size_t stream;
    int64_t before;  // The slot that gives the state and the action.
  };

  int64_t count_in(const Stream& stream) const;
  std::optional<Window> take_new();
  std::optional<Window> draw(Rng& rng) const;
  void copy(Window window, Batch& batch, int64_t row) const;

  const Replay& replay_;
  int64_t steps_;
  int64_t state_bytes_;
  std::vector<ContextTable> tables_;
  std::vector<int64_t> new_from_;      // In each stream.
  std::map<int64_t, Window> sampled_;  // By row.
};

}  // namespace reverie
