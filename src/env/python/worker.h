#pragma once

#include "base/cursor.h"
#include "base/slice.h"
#include "env/pool.h"
#include "env/python/process.h"

namespace reverie {

/// Starts a Python process, and sends it the code that it needs. Throws InputError if it cannot.
std::unique_ptr<Channel> start_python(const Config& config, const PoolOptions& options);

/// The Python code that plays the environments [first, first + count) of a pool.
///
/// Each request has two halves, so that all of a pool's workers can be busy at once. Either may
/// throw ProcessLost; an environment that raises or returns a bad value throws runtime_error.
class Worker {
 public:
  /// Has it start making its environments. The arguments must outlive it.
  Worker(const Config& config, const PoolOptions& options, Slice share,
         std::unique_ptr<Channel> channel);
  /// Throws InputError if they cannot be made.
  const EnvDescription& finish_opening();

  /// A batched simulator has decided its count.
  Slice share() const { return share_; }

  /// Passes over the copies that are not this worker's, and returns whether any was left.
  bool start_reset(const EnvPool::Resets& resets);
  /// For some of its own copies, with a row of `actions` each.
  void start_step(const Shape& copies, const Arrays& actions);
  Steps finish();

  /// Of its first environment.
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
  GymSpaces read_;                     // Without what is ignored.
  std::map<std::string, DType> sent_;  // The types that the observation's leaves come in.
};

}  // namespace reverie
