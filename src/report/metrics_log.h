#pragma once

#include <cstdio>
#include <memory>

#include "core/agent.h"
#include "core/files.h"

namespace reverie {

/// A file of JSON lines, one for each set of scalars.
class MetricsLog {
 public:
  /// Throws std::system_error if the file exists already, or cannot be made.
  explicit MetricsLog(Path path);

  /// Whole numbers are written as integers, and numbers that are not finite as null.
  void write(const Scalars& scalars);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  Path path_;
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace reverie
