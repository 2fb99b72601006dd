#pragma once

#include "env/pool.h"

namespace reverie {

/// Carries requests to the Python code that plays environments, and its replies back.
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
  /// Lets several wind down at the same time.
  virtual void hang_up() const {}
};

using Connect = std::function<std::unique_ptr<Channel>()>;

/// Spreads Gymnasium environments over worker processes, and restarts those that crash or hang.
std::unique_ptr<EnvPool> open_gymnasium(const Config& config, const PoolOptions& options);

/// One that Python code in this process makes. It is played here too, over a channel that `connect`
/// gives for each pool; or in workers, if they are asked for or there is no `connect`.
std::shared_ptr<const GivenEnv> given_gymnasium(Connect connect,
                                                const std::function<std::string()>& pickle);

}  // namespace reverie
