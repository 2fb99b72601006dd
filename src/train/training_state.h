#pragma once

#include "base/stopwatch.h"
#include "checkpoint/manifest.h"
#include "train/batch_source.h"
#include "train/setup.h"

namespace reverie {

/// Weights that are being evaluated while training continues.
struct Snapshot {
  Arrays weights;
  Counters counters;
};

/// Everything that changes during a run. The setup must outlive the state.
struct TrainingState {
  /// Makes the state at the start of a run.
  TrainingState(const Setup& setup, const Path& run, const std::function<bool()>& interrupted);
  TrainingState(const Plan& given, std::unique_ptr<Agent> own_agent,
                std::unique_ptr<BatchSource> own_batches)
      : plan(given), agent(std::move(own_agent)), batches(std::move(own_batches)) {}

  /// Restarts the clock. The time since the last `now()` does not count as training time.
  void start_clock();
  /// Brings the steps and the time up to date, and returns the counters.
  const Counters& now();
  /// Runs `work`, and adds its time to the phase's total.
  decltype(auto) timed(const char* phase, const auto& work) {
    struct Timer {
      double& total;
      Stopwatch clock;
      ~Timer() { total += clock.seconds(); }
    } const timer{counters.phase_seconds[phase]};
    return work();
  }

  // All learners call these three together.

  /// Returns `row` with the metrics of the batch source, the agent and the counters added.
  Scalars metrics(Scalars row) const;
  /// Returns the checkpoint's parts on the main learner, and none on the others. Also syncs the
  /// replay buffer's files, which the parts refer to.
  Parts save();
  /// Throws InputError if anything that the checkpoint needs is damaged.
  void restore(const Manifest& manifest);

  /// Returns a warning for each thing that could not be restored from the checkpoint.
  std::vector<std::string> warnings() const;

  /// Deletes the files that only checkpoints older than `checkpoint` need.
  void discard_before(const Path& checkpoint) const;

  const Plan& plan;
  std::unique_ptr<Agent> agent;
  std::unique_ptr<BatchSource> batches;
  Counters counters;
  std::optional<Snapshot> evaluating;
  bool has_new_measure = false;  // Scores cannot be compared with the restored checkpoint's.

 private:
  void read(const Manifest& manifest);
  void serialize(const Archive& archive);

  Stopwatch clock_;
  double earlier_seconds_ = 0;
};

}  // namespace reverie
