#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

/// A supervisor starts the learners on one machine. It alone hears the terminal's signals and gives
/// the result, and no learner outlives it.
namespace reverie {

/// Runs that many copies of `command` under `mpiexec`, and returns the report of the first to end.
/// Passes on `signal()` once that is not 0. Throws if a learner ends without a report. Unless it
/// `is_quiet`, the learners write to our standard error.
std::string supervise(const std::vector<std::string>& command, int64_t learners,
                      const std::function<int()>& signal, bool is_quiet = false);

/// A learner's line to its supervisor.
class SupervisorLine {
 public:
  /// Nothing if the process has no supervisor. Else it now writes to the supervisor's standard
  /// error, and ends when that does.
  static std::optional<SupervisorLine> open();

  /// The report is heard when this process ends.
  void report(const std::string& text) const;

 private:
  explicit SupervisorLine(int socket) : socket_(socket) {}

  int socket_;
};

}  // namespace reverie
