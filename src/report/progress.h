#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

namespace reverie {

struct Status {
  int64_t steps = 0;
  double seconds = 0;
  std::optional<double> train_return;
  std::optional<double> done;  // The fraction done of the nearest stop condition.
};

/// Shows a run's progress: as a bar on a terminal, and as occasional lines anywhere else.
class Progress {
 public:
  /// Shows nothing if `out` is null. `unit` names the steps.
  Progress(std::FILE* out, std::string unit);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Updates the display. It is cheap enough to call after every step.
  void show(const Status& status);
  /// Prints a permanent line, which the bar does not overwrite.
  void announce(const Status& status, const std::string& remark);
  /// Measures speed from this point on, to exclude an untypical start.
  void restart_speed(const Status& status) { origin_ = status; }

 private:
  std::string describe(const Status& status) const;
  void erase_bar();

  std::FILE* out_;
  std::string unit_;
  bool terminal_;
  bool bar_shown_ = false;
  double shown_at_ = 0;
  Status origin_;
};

}  // namespace reverie
