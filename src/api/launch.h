#pragma once

#include <functional>

#include "api/result.h"
#include "distributed/learner_group.h"

namespace reverie {

/// Runs `work` on that many learners. Unless a launcher has started them, this process supervises
/// copies of itself. One process gets the result, and any others only its exit status.
Result with_learners(const std::vector<std::string>& command_line, int64_t learners,
                     const std::function<Result(const LearnerGroup&)>& work);

/// Runs a command line as that many learners, as `supervise` does, and returns their result.
Result supervised(const std::vector<std::string>& command, int64_t learners,
                  const std::function<int()>& signal, bool is_quiet = false);

}  // namespace reverie
