#pragma once

#include "report/metrics_log.h"
#include "run/checkpoint.h"

namespace reverie {

/// A run's files: config.yaml, metrics.jsonl, and checkpoints/ with its links `latest` and `best`.
class RunFolder {
 public:
  /// Claims `path`, or by default a new folder under runs/, and writes the config there. Throws
  /// InputError, and changes nothing, if it holds a run already.
  RunFolder(const std::optional<Path>& path, const Config& config);

  const Path& path() const { return path_; }
  MetricsLog& metrics() { return metrics_; }

  /// Saves the latest checkpoint, and removes any that is now neither the latest nor the best.
  void save(const Plan& plan, const Counters& counters, const Agent& agent, bool is_best);

  /// Saves weights that training has since moved on from, as the best.
  void save_evaluated(const Plan& plan, const Counters& counters, const Agent& agent);

  /// `which` is "latest", "best" or a checkpoint's path. Throws InputError if there is none.
  static Path find_checkpoint(const Path& run, const std::string& which);

 private:
  /// Points `link` at `name`, and removes the checkpoint that it left, unless the other link has
  /// it.
  void point(const std::string& link, std::string& target, const std::string& name);

  Path path_;
  MetricsLog metrics_;
  std::string latest_;
  std::string best_;
};

}  // namespace reverie
