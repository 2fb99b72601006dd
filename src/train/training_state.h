#pragma once

#include "base/stopwatch.h"
#include "checkpoint/manifest.h"
#include "train/batch_source.h"
#include "train/setup.h"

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
  TrainingState(const Plan& given, std::unique_ptr<Agent> own_agent,
                std::unique_ptr<BatchSource> own_batches)
      : plan(given), agent(std::move(own_agent)), batches(std::move(own_batches)) {}

  /// The time since the last look at the counters does not count.
  void start_clock();
  /// The counters, with the steps and the time brought up to date.
  const Counters& now();
  /// Runs `work`, and counts its time towards the phase.
  decltype(auto) timed(const char* phase, const auto& work) {
    struct Timer {
      double& total;
      Stopwatch clock;
      ~Timer() { total += clock.seconds(); }
    } const timer{counters.phase_seconds[phase]};
    return work();
  }

  // All learners do these three together.

  /// `row`, with the source's and the agent's.
  Scalars metrics(Scalars row) const;
  /// Also makes the replay's files durable, which the parts refer to. Only the leader gets any.
  Parts save();
  /// Throws InputError if anything that the checkpoint needs is damaged.
  void restore(const Manifest& manifest);

  /// What restoring could not bring back.
  std::vector<std::string> warnings() const;

  /// Deletes what only checkpoints older than this one need.
  void discard_before(const Path& checkpoint) const;

  const Plan& plan;
  std::unique_ptr<Agent> agent;
  std::unique_ptr<BatchSource> batches;
  Counters counters;
  std::optional<Snapshot> evaluating;
  bool has_new_measure = false;  // Than the checkpoint that it was restored from.

 private:
  void read(const Manifest& manifest);
  void serialize(const Archive& archive);

  Stopwatch clock_;
  double earlier_seconds_ = 0;
};

}  // namespace reverie
