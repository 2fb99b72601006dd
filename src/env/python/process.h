#pragma once

#include <sys/types.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "env/python/pool.h"

namespace reverie {

/// The process died, or did not answer in time.
struct ProcessLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A child process that exchanges messages over a socket, its descriptor 3. A message is an 8-byte
/// length and that many bytes. The child's output goes to our standard error. The child has its own
/// process group, so Ctrl-C does not reach it, and its own children are killed with it.
class Process final : public Channel {
 public:
  /// Throws std::system_error if the program cannot be started. `defaults` are NAME=value
  /// environment variables, used only if NAME is not already set.
  Process(const std::vector<std::string>& command, const std::vector<std::string>& defaults);
  /// Asks the process to end, waits a little, and kills what is left of its group.
  ~Process() override;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  void send(std::string_view message, const Timeout& timeout) override;
  std::string receive(const Timeout& timeout) override;
  void hang_up() const override;

 private:
  void transfer(char* data, size_t size, bool sending, const Timeout& timeout);

  pid_t pid_ = 0;
  int socket_ = -1;
  bool idle_ = false;  // Whether the child has answered the last message.
};

}  // namespace reverie
