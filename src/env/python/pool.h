#pragma once

#include "env/pool.h"

namespace reverie {

/// Carries requests to the Python code that runs environments, and carries its replies back.
class Channel {
 public:
  struct Timeout {
    double seconds;
    const std::function<bool()>& cancelled;
  };

  virtual ~Channel() = default;

  /// Both may throw ProcessLost or Cancelled.
  virtual void send(std::string_view message, const Timeout& timeout) = 0;
  virtual std::string receive(const Timeout& timeout) = 0;
  /// Tells the other end to exit without waiting, so that several workers can exit in parallel.
  virtual void hang_up() const {}
};

using Connect = std::function<std::unique_ptr<Channel>()>;

/// Spreads Gymnasium environments over worker processes, and restarts those that crash or hang.
std::unique_ptr<EnvPool> open_gymnasium(const Config& config, const PoolOptions& options);

/// Wraps an environment that Python code in this process creates. It runs in this process, over a
/// channel that `connect` makes for each pool. It runs in worker processes instead if workers are
/// requested or `connect` is empty.
std::shared_ptr<const GivenEnv> given_gymnasium(Connect connect,
                                                const std::function<std::string()>& pickle);

}  // namespace reverie
