#pragma once

#include "base/files.h"
#include "base/stopwatch.h"
#include "env/pool.h"

/// Communication between a program that trains with several learners and the learner processes.
namespace reverie {

/// Holds the pickle of a given environment in a file that learners can read while this object
/// lives.
class EnvHandOver {
 public:
  explicit EnvHandOver(const GivenEnv& env);
  ~EnvHandOver();
  EnvHandOver(const EnvHandOver&) = delete;
  EnvHandOver& operator=(const EnvHandOver&) = delete;

  /// Returns the environment variable, as NAME=value, that tells learners where the pickle is.
  std::string variable() const;

 private:
  int descriptor_;
};

/// Returns, in a learner process, the environment that EnvHandOver passed to it, or null.
std::shared_ptr<const GivenEnv> handed_over_env();

/// Follows a metrics file that the learners append to.
class MetricsFollower {
 public:
  explicit MetricsFollower(Path file);
  /// Returns the rows added since the last read. Unless `thorough` is set, it skips reads so that
  /// they take only a small fraction of the time.
  std::vector<Scalars> new_rows(bool thorough = false);

 private:
  Path file_;
  std::vector<Scalars> seen_;
  Stopwatch clock_;
  double rests_until_ = 0;
};

}  // namespace reverie
