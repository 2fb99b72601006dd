#pragma once

#include "core/experience.h"
#include "core/files.h"

namespace reverie {

/// A file of JSON lines, one for each set of scalars. Failures throw std::system_error.
class MetricsLog {
 public:
  /// Opens the file, or makes it, and locks it for as long as the process holds it. Throws
  /// InputError if another process does.
  explicit MetricsLog(const Path& path, bool must_be_new);

  /// Drops the rows from after that many updates and environment steps, and any half-written one.
  void rewind(int64_t env_steps, int64_t updates);
  /// A row at the same `step` as the last one replaces it. Whole numbers are written as integers,
  /// and numbers that are not finite as null.
  void write(const std::string& step, Scalars scalars);
  void sync() const { file_.sync(); }
  bool is_in_place() const { return file_.is_in_place(); }

 private:
  Path path_;
  File file_;
  Scalars last_;
  int64_t last_start_ = 0;
  int64_t size_ = 0;
};

/// The file's whole rows, without their nulls. Throws InputError if it is from a later release.
std::vector<Scalars> read_metrics(const Path& path);

}  // namespace reverie
