#pragma once

#include "env/pool.h"
#include "reverie/trainer.h"

namespace reverie {

struct Checkpoint;

struct TrainingRequest {
  EnvChoice env;
  RunOptions options;
  std::optional<std::filesystem::path> resumed;  // A run to go on with, in place of a new one.
};

/// A run as a program drives it: what is inside Trainer, for C++ and for Python. Calls from several
/// threads take turns. It is an interface, since the library reaches it across the engine's
/// loading.
class TrainerImpl {
 public:
  virtual ~TrainerImpl() = default;

  virtual Scalars train() = 0;
  virtual Scalars fit(const Trainer::Callback& callback) = 0;
  virtual std::string stopped_by() const = 0;

  /// The agent as it stands, saved first if it has changed.
  virtual std::shared_ptr<const Checkpoint> latest() = 0;
  /// The one to play with: that too, or once `fit` has ended, the best.
  virtual std::shared_ptr<const Checkpoint> player() = 0;
  virtual std::filesystem::path save(const std::optional<std::filesystem::path>& folder) = 0;
  virtual std::vector<double> evaluate(int64_t episodes, uint64_t seed) = 0;
  virtual void export_policy(const std::filesystem::path& file, std::optional<Mode> mode) = 0;

  /// Interrupts any training, saves, and lets go of the folder and the environments. A later call
  /// takes them up again.
  virtual void close() = 0;

  virtual std::filesystem::path run_dir() const = 0;
  virtual const Config& config() const = 0;
};

/// Throws InputError before any file is changed.
std::unique_ptr<TrainerImpl> open_training(const TrainingRequest& request);

}  // namespace reverie
