#pragma once

#include "base/files.h"
#include "spaces/batch.h"

namespace reverie {

/// A file of JSON lines, one for each set of scalars. Failures throw std::system_error.
class MetricsLog {
 public:
  /// Opens or creates the file.
  explicit MetricsLog(const Path& path);

  /// Moves the rows logged after `env_steps` or `updates`, and any half-written row, to the end of
  /// NAME.dropped.jsonl.
  void rewind(int64_t env_steps, int64_t updates);
  /// Appends a row. If its `step` metric equals the last row's, the two are merged and the new
  /// values win. Whole numbers are written as integers, and non-finite numbers as null.
  void write(const std::string& step, Scalars scalars);
  void sync() const { file_.sync(); }

 private:
  Path path_;
  File file_;
  Scalars last_;
  int64_t last_start_ = 0;
  int64_t size_ = 0;
};

/// Returns the file's complete rows, without their null values. Throws Unreadable.
std::vector<Scalars> read_metrics(const Path& path);

}  // namespace reverie
