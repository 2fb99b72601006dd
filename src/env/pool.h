#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/archive.h"
#include "base/errors.h"
#include "config/config.h"
#include "spaces/batch.h"
#include "spaces/gym_space.h"
#include "spaces/steps.h"

namespace reverie {

/// What is known of an environment once it is open.
struct EnvDescription {
  Spaces spaces;
  std::optional<double> solved_return;
  std::map<std::string, std::string> readings;  // How each key of Gymnasium's space is read.
  GymSpaces layouts;
  std::optional<int64_t> time_limit;
  double frames_per_second = 20;
  /// The environment's id or class, arguments and wrappers, regardless of how the user named it.
  std::string identity;
  std::string reward_normalizer;  // A wrapper that scales rewards by running statistics.
  std::optional<int64_t> code;    // A checksum of the source code, if the user wrote it.
  /// Set only if the environment has goals and hindsight is on. Says why rewards cannot be computed
  /// for other goals, or is empty if they can.
  std::optional<std::string> goal_fault;
  /// Whether one simulator steps all the copies. Such a simulator decides how many copies there
  /// are, and no copy can skip a step.
  bool is_batched = false;

  bool scores_goals() const { return goal_fault && goal_fault->empty(); }
};

/// Copies of one environment, which step together.
class EnvPool {
 public:
  virtual ~EnvPool() = default;

  virtual const EnvDescription& description() const = 0;
  virtual int64_t size() const = 0;

  /// Maps each copy's index to its seed. Without a seed, the copy's random generator continues.
  using Resets = std::map<int64_t, std::optional<uint64_t>>;

  /// Resets the given copies. A batched simulator may leave a copy out, and return its first
  /// observation at the next step. After a restart, it returns the observations of all copies.
  virtual Steps reset(const Resets& resets) = 0;
  /// Steps `copies`. `actions` has a row for each, in the environment's units. A copy that is
  /// missing from the result was restarted: its episode is truncated, and it needs a reset.
  virtual Steps step(const Shape& copies, const Arrays& actions) = 0;

  /// Saves or restores the environments. Does nothing and returns false if they do not support
  /// that.
  virtual bool serialize(const Archive& archive) = 0;
  /// Returns a picture of the first copy, uint8 [height, width, 3], if it can render.
  virtual std::optional<Array> render() = 0;
  /// Returns the rewards [N] for pairs of achieved and desired goals, each [N, G]. Needs
  /// `scores_goals()`. Returns nullopt if the worker had to be restarted.
  virtual std::optional<Array> goal_rewards(const Array& /*achieved*/, const Array& /*desired*/) {
    return std::nullopt;
  }
};

struct PoolOptions {
  int64_t size = 1;
  int64_t workers = 0;           // For Python environments; 0 is one for each core.
  int64_t first = 0;             // The first copy's index among all learners' copies.
  std::optional<int64_t> cores;  // This learner's share of the cores.
  bool renders = false;
  std::string pickled;  // A given environment's pickled maker, in base64, for workers.
  std::function<bool()> cancelled = [] { return false; };
};

/// An environment that the calling program creates, and that runs in that program's process.
struct GivenEnv {
  std::function<std::unique_ptr<EnvPool>(const Config&, const PoolOptions&)> open;
  /// Pickles the environment's maker for other processes. Throws InputError if it cannot.
  std::function<std::string()> pickle;
};

/// An environment by name, or a given environment with a label. No name means the run's
/// environment.
struct EnvChoice {
  std::optional<std::string> name;
  std::shared_ptr<const GivenEnv> given;
};

/// Returns whether the config's environment is one of the built-in C++ tasks.
bool is_built_in(const Config& config);

/// Throws InputError if the environment is unknown, or cannot be made or used.
std::unique_ptr<EnvPool> open_envs(const Config& config, const PoolOptions& options = {});

std::unique_ptr<EnvPool> open_built_in(const Config& config, int64_t size);

/// Wraps a user's C++ environment, so that its spaces and values are checked.
EnvChoice given_env(EnvMaker make);

/// Makes the paths in `env`, `python` and `init_from` absolute, so that a run can be opened from
/// anywhere.
void anchor_paths(Config& config);

}  // namespace reverie
