#pragma once

#include "base/files.h"
#include "base/stopwatch.h"
#include "env/pool.h"

/// Between a program that trains with several learners and their processes.
namespace reverie {

/// A given environment's pickle, which learners can read for as long as this lives.
class EnvHandOver {
 public:
  explicit EnvHandOver(const GivenEnv& env);
  ~EnvHandOver();
  EnvHandOver(const EnvHandOver&) = delete;
  EnvHandOver& operator=(const EnvHandOver&) = delete;

  /// NAME=value, for the learners' environment variables.
  std::string variable() const;

 private:
  int descriptor_;
};

/// In a learner: that environment, if there is one.
std::shared_ptr<const GivenEnv> handed_over_env();

/// Gives the rows that learners have added to a file of metrics since it last looked.
class MetricsFollower {
 public:
  explicit MetricsFollower(Path file);
  /// Unless it is told to be thorough, it spends only a small part of the time on looking.
  std::vector<Scalars> new_rows(bool thorough = false);

 private:
  Path file_;
  std::vector<Scalars> seen_;
  Stopwatch clock_;
  double rests_until_ = 0;
};

}  // namespace reverie
