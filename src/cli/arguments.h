#pragma once

#include <functional>

#include "cli/commands.h"
#include "run/checkpoint.h"

/// What the commands share in reading their arguments.
namespace reverie::cli {

constexpr int kFailed = 1;
constexpr int kWrongInput = 2;

bool is_assignment(const std::string& word);

Config config_of(const Arguments& arguments);
/// The same, with all the processes of `mpiexec` as learners unless a number is given.
Config launched_config_of(Arguments arguments);
/// By default the best, with `--env` and any settings, to play with.
Checkpoint player_of(const Arguments& arguments);

/// From here on, SIGINT, SIGTERM and SIGHUP only make the returned function true.
std::function<bool()> catch_signals();
/// Both are 0 until one is caught. The status is 128 + its number.
int caught_signal();
int signal_status();

/// Turns whatever `command` throws into an error and its exit status.
Result result_or_error(const std::function<Result()>& command);

}  // namespace reverie::cli
