#pragma once

#include "reverie/env.h"
#include "reverie/policy.h"

namespace reverie {

struct RunOptions {
  // These three override the defaults in this order, as on the command line.
  std::vector<std::string> presets{};
  std::optional<std::filesystem::path> config_file{};
  std::vector<std::string> settings{};  // key=value

  std::optional<std::filesystem::path> out{};  // By default, a new folder under runs/.
  bool verbose = true;                         // Progress goes to standard error.
  /// Polled often, from any thread. When it returns true, training saves a checkpoint and returns.
  std::function<bool()> interrupted{};
  /// Makes `resume` keep the replay buffer, even though the environment or the data has changed.
  bool same_task = false;
};

class TrainerImpl;

/// Trains an agent in a run folder, as `reverie train` does. An invalid setting or file throws
/// BadInput. After any failure, the next call continues from the latest checkpoint.
class REVERIE_API Trainer {
 public:
  /// Receives each iteration's metrics. Returning true stops training.
  using Callback = std::function<bool(const Scalars&)>;

  /// Starts a new run on the environments that `make_env` creates.
  explicit Trainer(EnvMaker make_env, const RunOptions& options = {});
  /// Starts a new run on a named environment. With an empty name, it trains on `data.path` alone.
  explicit Trainer(const std::string& env, const RunOptions& options = {});
  /// Opens an existing run to continue it. `make_env` is needed if the run was trained on an
  /// EnvMaker. `options` must not set `presets`, `config_file` or `out`.
  static Trainer resume(const std::filesystem::path& run, EnvMaker make_env = {},
                        const RunOptions& options = {});

  Trainer(Trainer&& other) noexcept;
  Trainer& operator=(Trainer&& other) noexcept;
  /// Saves any unsaved progress. An error is printed, not thrown.
  ~Trainer();

  /// Runs one iteration, even if a stop condition has been met, and returns its metrics.
  Scalars train();
  /// Trains until a stop condition is met, saves, and returns the last iteration's metrics.
  Scalars fit(const Callback& callback = {});
  /// Returns why the last `train` or `fit` stopped: a stop condition's name, "callback" or
  /// "signal". Returns "" if nothing stopped it.
  std::string stopped_by() const;

  /// Saves a checkpoint that Reverie never deletes, and returns its folder. The checkpoint is
  /// inside the run unless a new `folder` is given.
  std::filesystem::path save(const std::optional<std::filesystem::path>& folder = std::nullopt);
  /// Saves, closes the environments and unlocks the run's folder, as `fit` does when it ends. A
  /// later `train` or `fit` reopens the run.
  void close();
  /// Runs episodes and gives their returns. It first saves any changes, and uses the current
  /// weights. After `fit` has returned, it uses the best checkpoint instead. Throws
  /// std::runtime_error if it is interrupted.
  std::vector<double> evaluate(int64_t episodes = 10, uint64_t seed = 0);
  /// Writes the weights that `evaluate` uses to a .safetensors file for Policy, or to an .onnx
  /// file. The default mode is that of the run's evaluations.
  void export_policy(const std::filesystem::path& file, std::optional<Mode> mode = std::nullopt);

  std::filesystem::path run_dir() const;

 private:
  explicit Trainer(std::unique_ptr<TrainerImpl> training);
  TrainerImpl& training() const;

  std::unique_ptr<TrainerImpl> training_;
};

}  // namespace reverie
