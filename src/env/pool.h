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
  /// What it is, however it was named: its id or class, its arguments and its wrappers.
  std::string identity;
  std::string reward_normalizer;  // A wrapper that scales rewards by running statistics.
  std::optional<int64_t> code;    // A checksum of its source, if that is the user's.
  /// If it has goals and hindsight is wanted: why it cannot score others, or empty if it can.
  std::optional<std::string> goal_fault;
  /// One simulator steps all the copies. It decides how many there are, and none can sit a step
  /// out.
  bool is_batched = false;

  bool scores_goals() const { return goal_fault && goal_fault->empty(); }
};

/// Copies of one environment, which step together.
class EnvPool {
 public:
  virtual ~EnvPool() = default;

  virtual const EnvDescription& description() const = 0;
  virtual int64_t size() const = 0;

  /// Keys are the environments' numbers. With no seed, an environment's generator goes on.
  using Resets = std::map<int64_t, std::optional<uint64_t>>;

  /// A batched simulator may leave a copy out, and give its first observation at the next step. If
  /// it had to be restarted, it gives those of all copies.
  virtual Steps reset(const Resets& resets) = 0;
  /// `actions` has a row for each of `copies`, in the environment's own units. A copy that is
  /// missing from the result had to be restarted: its episode is cut off where it stood, and it
  /// needs a reset.
  virtual Steps step(const Shape& copies, const Arrays& actions) = 0;

  /// Returns false, and does nothing, unless the environments' state can be saved and restored.
  virtual bool serialize(const Archive& archive) = 0;
  /// A picture of the first environment, uint8 [height, width, 3], if it can give one.
  virtual std::optional<Array> render() = 0;
  /// If it scores goals: the rewards [N] for having achieved [N, G] with those desired. Nothing if
  /// it had to be restarted.
  virtual std::optional<Array> goal_rewards(const Array& /*achieved*/, const Array& /*desired*/) {
    return std::nullopt;
  }
};

struct PoolOptions {
  int64_t size = 1;
  int64_t workers = 0;           // For Python environments; 0 is one for each core.
  int64_t first = 0;             // The number of its first copy, among those of all learners.
  std::optional<int64_t> cores;  // If other learners have the rest.
  bool renders = false;
  std::string pickled;  // What makes a given environment in a worker, as base64.
  std::function<bool()> cancelled = [] { return false; };
};

/// An environment that the caller's program makes, and that is played in its process.
struct GivenEnv {
  std::function<std::unique_ptr<EnvPool>(const Config&, const PoolOptions&)> open;
  /// For other processes, if it can reach them. Throws InputError.
  std::function<std::string()> pickle;
};

/// An environment by name, or a given one under its label. With no name, it is the run's own.
struct EnvChoice {
  std::optional<std::string> name;
  std::shared_ptr<const GivenEnv> given;
};

/// Whether the config's environment is one of our own tasks, in C++.
bool is_built_in(const Config& config);

/// Throws InputError if the environment is unknown, or cannot be made or used.
std::unique_ptr<EnvPool> open_envs(const Config& config, const PoolOptions& options = {});

std::unique_ptr<EnvPool> open_built_in(const Config& config, int64_t size);

/// A user's environment, whose spaces and values are checked.
EnvChoice given_env(EnvMaker make);

/// Makes the paths in `env`, `python` and `init_from` absolute, so that a run can be opened from
/// anywhere.
void anchor_paths(Config& config);

}  // namespace reverie
