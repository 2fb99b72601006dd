#pragma once

#include "core/config_io.h"
#include "run/loop.h"

namespace reverie {

struct TrainResult {
  Path run_dir;
  Counters counters;
  std::string stopped_by;  // A stop condition's name, or "signal".
};

/// A run that is open for training: its folder, environments, data, agent and loop. Anything wrong
/// with the arguments throws InputError before any file is changed.
class Session {
 public:
  /// With a new agent.
  Session(const Config& config, TrainOptions options);
  /// From the run's newest checkpoint that is whole.
  Session(const Path& run, const Config& config, TrainOptions options);

  /// Trains until a stop condition is met.
  TrainResult finish();

  const Path& run() const { return run_; }
  bool has_its_folder() const { return !folder_ || folder_->is_in_place(); }
  const Plan& plan() const { return setup_->plan; }
  TrainingLoop& loop() { return *loop_; }

 private:
  /// Returns the checkpoint, or nothing if the run has none yet.
  Path restore();

  TrainOptions options_;
  std::optional<RunFolder> folder_;
  Path run_;
  std::unique_ptr<Setup> setup_;
  std::unique_ptr<Shelf> shelf_;
  std::unique_ptr<TrainingState> state_;
  std::unique_ptr<TrainingLoop> loop_;
};

/// A run's settings under `assignments`, which are key=value. A stop condition among them replaces
/// all the old ones.
Config resumed_config(const Path& run, const std::vector<std::string>& assignments);

}  // namespace reverie
