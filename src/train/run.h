#pragma once

#include "train/loop.h"
#include "train/resuming.h"

namespace reverie {

struct TrainResult {
  Path run_dir;
  Counters counters;
  std::string stopped_by;  // A stop condition's name, or "signal".
};

/// A run that is open for training: its folder, environments, data, agent and loop. Anything wrong
/// with the arguments throws InputError before any file is changed.
class TrainingRun {
 public:
  /// With a new agent.
  TrainingRun(const Config& config, TrainOptions options);
  /// From the run's newest checkpoint that is whole.
  TrainingRun(const Resumption& resumption, TrainOptions options);

  /// Trains until a stop condition is met.
  TrainResult finish();

  /// Where the folder is now.
  Path run() const;
  const std::string& run_id() const { return run_id_; }
  bool has_its_folder() const { return !folder_ || folder_->is_there(); }
  const Plan& plan() const { return setup_->plan; }
  TrainingLoop& loop() { return *loop_; }

 private:
  /// Has every learner open the folder that the leader has locked.
  void join();
  Path pinned() const;
  void start_afresh(const std::optional<Arrays>& weights);
  void start_loop();
  /// Returns the checkpoint, or nothing if the run has none yet.
  Path restore(const Resumption& resumption);

  TrainOptions options_;
  std::optional<RunFolder> folder_;  // The leader's.
  std::unique_ptr<Folder> joined_;   // Any other learner's.
  std::string run_id_;
  std::unique_ptr<Setup> setup_;
  std::unique_ptr<CheckpointManager> checkpoints_;
  std::unique_ptr<TrainingState> state_;
  std::unique_ptr<TrainingLoop> loop_;
};

}  // namespace reverie
