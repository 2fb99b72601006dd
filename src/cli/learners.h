#pragma once

#include <functional>

#include "cli/commands.h"
#include "team/team.h"

namespace reverie::cli {

/// Runs `work` on that many learners. Unless a launcher has started them, this process supervises
/// copies of itself. One process gets the result, and any others only its exit status.
Result with_learners(const Arguments& arguments, int64_t learners,
                     const std::function<Result(const Team&)>& work);

/// Runs a command line as that many learners, as `supervise` does, and returns their result.
Result supervised(const std::vector<std::string>& command, int64_t learners,
                  const std::function<int()>& signal, bool is_quiet = false);

}  // namespace reverie::cli
