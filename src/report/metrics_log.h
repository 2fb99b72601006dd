#pragma once

#include "base/files.h"
#include "spaces/batch.h"

namespace reverie {

/// A file of JSON lines, one for each set of scalars. Failures throw std::system_error.
class MetricsLog {
 public:
  /// Opens the file, or makes it.
  explicit MetricsLog(const Path& path);

  /// Moves the rows from after that many updates and environment steps, and any half-written one,
  /// to the end of NAME.dropped.jsonl.
  void rewind(int64_t env_steps, int64_t updates);
  /// A row at the same `step` as the last one replaces it. Whole numbers are written as integers,
  /// and numbers that are not finite as null.
  void write(const std::string& step, Scalars scalars);
  void sync() const { file_.sync(); }

 private:
  Path path_;
  File file_;
  Scalars last_;
  int64_t last_start_ = 0;
  int64_t size_ = 0;
};

/// The file's whole rows, without their nulls. Throws Unreadable.
std::vector<Scalars> read_metrics(const Path& path);

}  // namespace reverie
