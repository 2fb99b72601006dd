#pragma once

#include "run/feed.h"
#include "run/setup.h"

namespace reverie {

/// Weights that are being evaluated while training goes on.
struct Snapshot {
  Arrays weights;
  Counters counters;
};

/// Everything that changes as a run goes on. The setup must outlive it.
struct TrainingState {
  /// At the start of a run.
  TrainingState(const Setup& setup, const Path& run, const std::function<bool()>& interrupted);

  // The whole team does these two together.

  /// Also makes the replay's files durable, which the parts refer to. Only the leader gets any.
  Parts save();
  /// Throws InputError if anything that the checkpoint needs is damaged.
  void restore(const Manifest& manifest);

  /// What restoring could not bring back.
  std::vector<std::string> warnings() const;

  /// Deletes what only checkpoints older than this one need.
  void discard_before(const Path& checkpoint) const;

  std::unique_ptr<Agent> agent;
  std::unique_ptr<Feed> feed;
  Counters counters;
  std::optional<Snapshot> evaluating;
  bool has_new_measure = false;  // Than the checkpoint that it was restored from.

 private:
  void read(const Manifest& manifest);
  void keep(const Archive& archive);

  const Plan& plan_;
  const Team& team_;
};

}  // namespace reverie
