#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

/// A supervisor starts the learners on one machine. Only the supervisor gets the terminal's signals
/// and reports the result. No learner outlives it.
namespace reverie {

/// Runs `learners` copies of `command` under `mpiexec`, and returns the report of the first to end.
/// Forwards `signal()` to them once it is not 0. Throws if a learner ends without a report. Unless
/// `is_quiet`, the learners write to our standard error.
std::string supervise(const std::vector<std::string>& command, int64_t learners,
                      const std::function<int()>& signal, bool is_quiet = false);

/// A learner's connection to its supervisor.
class SupervisorLine {
 public:
  /// Connects to the supervisor, or returns nullopt if there is none. The process then writes to
  /// the supervisor's standard error, and exits when the supervisor does.
  static std::optional<SupervisorLine> open();

  /// Sends the learner's report. The supervisor uses it when this process ends.
  void report(const std::string& text) const;

 private:
  explicit SupervisorLine(int socket) : socket_(socket) {}

  int socket_;
};

}  // namespace reverie
