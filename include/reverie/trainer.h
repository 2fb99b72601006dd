#pragma once

#include "reverie/env.h"
#include "reverie/policy.h"

namespace reverie {

struct RunOptions {
  // These three go over the defaults in this order, as on the command line.
  std::vector<std::string> presets{};
  std::optional<std::filesystem::path> config_file{};
  std::vector<std::string> settings{};  // key=value

  std::optional<std::filesystem::path> out{};  // By default, a new folder under runs/.
  bool verbose = true;                         // Progress goes to standard error.
  /// Asked often, and from any thread. Once it is true, training saves a checkpoint and returns.
  std::function<bool()> interrupted{};
  /// For `resume`: keep the replay, although the environment or the data has changed.
  bool same_task = false;
};

class TrainerImpl;

/// Trains an agent in a run folder, as `reverie train` does. A wrong setting or file throws
/// BadInput. After any failure, training goes on from the last checkpoint.
class REVERIE_API Trainer {
 public:
  /// Gets each round's metrics. Returning true stops training.
  using Callback = std::function<bool(const Scalars&)>;

  explicit Trainer(EnvMaker make_env, const RunOptions& options = {});
  /// On an environment by name, or with "" on `data.path` alone.
  explicit Trainer(const std::string& env, const RunOptions& options = {});
  /// Goes on with a run. `make_env` is needed if it was trained on one. The run has its own
  /// presets, file and folder, so the options must give none.
  static Trainer resume(const std::filesystem::path& run, EnvMaker make_env = {},
                        const RunOptions& options = {});

  Trainer(Trainer&& other) noexcept;
  Trainer& operator=(Trainer&& other) noexcept;
  /// Saves what has not been saved, if it can.
  ~Trainer();

  /// Plays and learns for one round, whatever the stop conditions, and returns its metrics.
  Scalars train();
  /// Trains until a stop condition is met, saves, and returns the last round's metrics.
  Scalars fit(const Callback& callback = {});
  /// What ended the last of those calls: a stop condition's name, "callback" or "signal"; else "".
  std::string stopped_by() const;

  /// Saves a checkpoint that is never deleted, in the run or in a new `folder`, and returns where.
  std::filesystem::path save(const std::optional<std::filesystem::path>& folder = std::nullopt);
  /// Saves, and lets go of the environments and the folder until training goes on, as `fit` does.
  void close();
  /// The returns of that many episodes, or std::runtime_error if it is interrupted. This and the
  /// next save first, and take the agent as it stands; once `fit` has returned, the best one.
  std::vector<double> evaluate(int64_t episodes = 10, uint64_t seed = 0);
  /// Writes a .safetensors file for Policy, or an .onnx file; by default in the evaluations' mode.
  void export_policy(const std::filesystem::path& file, std::optional<Mode> mode = std::nullopt);

  std::filesystem::path run_dir() const;

 private:
  explicit Trainer(std::unique_ptr<TrainerImpl> training);
  TrainerImpl& training() const;

  std::unique_ptr<TrainerImpl> training_;
};

}  // namespace reverie
