#pragma once

#include "base/cursor.h"
#include "base/slice.h"
#include "env/pool.h"
#include "env/python/process.h"

namespace reverie {

/// Starts a Python process, and sends it the code that it needs. Throws InputError if it cannot.
std::unique_ptr<Channel> start_python(const Config& config, const PoolOptions& options);

/// A client of the Python code that runs the copies [first, first + count) of a pool.
///
/// Each request is split into a start and a finish, so that all of a pool's workers can be busy at
/// once. Both may throw ProcessLost. If an environment raises an exception or returns a bad value,
/// the finish throws runtime_error.
class Worker {
 public:
  /// Tells the worker to start creating its environments. `config` and `options` must outlive this
  /// object.
  Worker(const Config& config, const PoolOptions& options, Slice share,
         std::unique_ptr<Channel> channel);
  /// Waits for the environments. Throws InputError if they cannot be created.
  const EnvDescription& finish_opening();

  /// Returns this worker's copies. A batched simulator chooses their number itself.
  Slice share() const { return share_; }

  /// Starts resetting this worker's copies among `resets`, and returns whether there were any.
  bool start_reset(const EnvPool::Resets& resets);
  /// Starts stepping `copies`, which must be this worker's. `actions` has a row for each.
  void start_step(const Shape& copies, const Arrays& actions);
  Steps finish();

  /// Both use the worker's first environment.
  std::optional<Array> render();
  Array goal_rewards(const Array& achieved, const Array& desired);

  void hang_up() const { channel_->hang_up(); }

 private:
  Channel::Timeout timeout(double factor = 1) const;
  std::string reply(double timeout_factor = 1);
  void read_notes(std::string_view text, Steps& steps) const;

  const Config& config_;
  const PoolOptions& options_;
  Slice share_;
  std::unique_ptr<Channel> channel_;
  EnvDescription description_;
  GymSpaces read_;                     // The spaces without the ignored keys.
  std::map<std::string, DType> sent_;  // The dtype in which each observation leaf is sent.
};

}  // namespace reverie
