#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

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

}  // namespace reverie
