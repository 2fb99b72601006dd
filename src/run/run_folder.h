#pragma once

#include "core/config.h"
#include "report/metrics_log.h"

namespace reverie {

/// A run's folder, which no other process can train in while this lives.
class RunFolder {
 public:
  /// Claims `path`, or by default a new folder under runs/, and writes the config there. Throws
  /// InputError, and changes nothing, if it holds a run already.
  static RunFolder create(const std::optional<Path>& path, const Config& config);
  /// Throws InputError unless it holds a run.
  static RunFolder reopen(const Path& path);

  const Path& path() const { return path_; }
  MetricsLog& metrics() { return metrics_; }
  /// False once the folder has been deleted, even if another run has taken its name.
  bool is_in_place() const { return metrics_.is_in_place(); }
  void write_config(const Config& config) const;

  /// Throws InputError unless `run` holds a run.
  static Path config_file(const Path& run);

  static Path metrics_file(const Path& run) { return run / "metrics.jsonl"; }
  static Path replay_folder(const Path& run) { return run / "replay"; }

 private:
  RunFolder(Path path, bool is_new);

  Path path_;
  MetricsLog metrics_;
};

}  // namespace reverie
