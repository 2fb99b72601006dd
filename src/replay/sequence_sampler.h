#pragma once

#include "config/config.h"
#include "replay/context.h"
#include "replay/replay.h"

namespace reverie {

/// Samples from a replay buffer as the 2025 recipe does. Each sequence is a window of one stream
/// and may cross episode boundaries. It comes with the model's state at the slot before the window.
class SequenceSampler {
 public:
  /// `config` holds this learner's share of the batch. The states are saved under `folder`.
  SequenceSampler(const Replay& replay, const Config& config, const Path& folder);

  /// Stores the policy's state at each stream's newest slot, just after the policy chose an action.
  void note(const Array& states);

  /// Samples `rows` sequences. New, non-overlapping windows are used first, and the rest are drawn
  /// uniformly. Demonstrations have no stored states, so they are sampled as in `Replay::sample`.
  Batch sample(int64_t rows, Rng& rng);
  /// Stores the states that an update computed for the slots of the latest sample.
  void refresh(const Array& states);

  /// These two work like Replay's. `serialize` returns false if saved states are missing; the
  /// affected sequences then start from the initial state.
  bool serialize(const Archive& archive);
  void discard_before(const Archive& checkpoint) const;

 private:
  struct Window {
    size_t stream;
    int64_t before;  // The slot before the window, which gives the previous state and action.
  };

  int64_t count_in(const Stream& stream) const;
  std::optional<Window> take_new();
  std::optional<Window> draw(Rng& rng) const;
  void copy(Window window, Batch& batch, int64_t row) const;

  const Replay& replay_;
  int64_t steps_;
  int64_t state_bytes_;
  std::vector<ContextTable> tables_;
  std::vector<int64_t> new_from_;      // Per stream, where the next new window begins.
  std::map<int64_t, Window> sampled_;  // By sequence index.
};

}  // namespace reverie
