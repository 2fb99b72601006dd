#pragma once

#include <functional>

#include "api/result.h"
#include "distributed/learner_group.h"

namespace reverie {

/// Runs `work` on `learners` learners. Unless a launcher such as mpiexec has started them, this
/// process starts and supervises copies of itself. One process gets the result to print, and in the
/// others the result is marked silent.
Result with_learners(const std::vector<std::string>& command_line, int64_t learners,
                     const std::function<Result(const LearnerGroup&)>& work);

/// Runs a command line as `learners` learner processes through `supervise`, and returns their
/// result.
Result supervised(const std::vector<std::string>& command, int64_t learners,
                  const std::function<int()>& signal, bool is_quiet = false);

}  // namespace reverie
