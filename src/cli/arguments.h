#pragma once

#include "cli/commands.h"
#include "train/loaded_agent.h"

/// What the commands share in reading their arguments.
namespace reverie::cli {

bool is_assignment(const std::string& word);

Config config_of(const Arguments& arguments);
/// The same, with all the processes of `mpiexec` as learners unless a number is given.
Config launched_config_of(Arguments arguments);
/// By default the best, with `--env` and any settings, to play with.
Checkpoint player_of(const Arguments& arguments);

}  // namespace reverie::cli
