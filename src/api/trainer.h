#pragma once

#include "env/pool.h"
#include "reverie/trainer.h"

namespace reverie {

struct Checkpoint;

struct TrainingRequest {
  EnvChoice env;
  RunOptions options;
  std::optional<std::filesystem::path> resumed;  // A run to continue, instead of starting one.
};

/// The implementation behind Trainer, in C++ and in Python. Calls from several threads run one at a
/// time. It is an abstract interface because the library calls it in the dynamically loaded engine.
class TrainerImpl {
 public:
  virtual ~TrainerImpl() = default;

  virtual Scalars train() = 0;
  virtual Scalars fit(const Trainer::Callback& callback) = 0;
  virtual std::string stopped_by() const = 0;

  /// Returns a checkpoint of the current weights, and saves one first if they have changed.
  virtual std::shared_ptr<const Checkpoint> latest() = 0;
  /// Returns the checkpoint to act with: `latest()`, or the best one after `fit` has ended.
  virtual std::shared_ptr<const Checkpoint> player() = 0;
  virtual std::filesystem::path save(const std::optional<std::filesystem::path>& folder) = 0;
  virtual std::vector<double> evaluate(int64_t episodes, uint64_t seed) = 0;
  virtual void export_policy(const std::filesystem::path& file, std::optional<Mode> mode) = 0;

  /// Interrupts any training, saves, unlocks the folder and closes the environments. A later
  /// `train` or `fit` reopens them.
  virtual void close() = 0;

  virtual std::filesystem::path run_dir() const = 0;
  virtual const Config& config() const = 0;
};

/// Starts or resumes a run. An invalid request throws InputError before any file is changed.
std::unique_ptr<TrainerImpl> open_training(const TrainingRequest& request);

}  // namespace reverie
