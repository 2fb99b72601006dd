#pragma once

#include "train/loop.h"
#include "train/resuming.h"

namespace reverie {

struct TrainResult {
  Path run_dir;
  Counters counters;
  std::string stopped_by;  // A stop condition's name, or "signal".
};

/// A run that is open for training: its folder, environments, data, agent and loop. Invalid
/// arguments throw InputError before any file is changed.
class TrainingRun {
 public:
  /// Starts a new run.
  TrainingRun(const Config& config, TrainOptions options);
  /// Resumes from the run's newest intact checkpoint.
  TrainingRun(const Resumption& resumption, TrainOptions options);

  /// Trains until a stop condition is met.
  TrainResult finish();

  /// Returns the run folder's current path, even if the folder has been moved.
  Path run() const;
  const std::string& run_id() const { return run_id_; }
  bool has_its_folder() const { return !folder_ || folder_->is_there(); }
  const Plan& plan() const { return setup_->plan; }
  TrainingLoop& loop() { return *loop_; }

 private:
  /// Makes every learner open the folder that the main learner has locked.
  void join();
  Path pinned() const;
  void start_afresh(const std::optional<Arrays>& weights);
  void start_loop();
  /// Restores a checkpoint and returns its path, or an empty path if the run has none yet.
  Path restore(const Resumption& resumption);

  TrainOptions options_;
  std::optional<RunFolder> folder_;  // On the main learner.
  std::unique_ptr<Folder> joined_;   // On the other learners.
  std::string run_id_;
  std::unique_ptr<Setup> setup_;
  std::unique_ptr<CheckpointManager> checkpoints_;
  std::unique_ptr<TrainingState> state_;
  std::unique_ptr<TrainingLoop> loop_;
};

}  // namespace reverie
