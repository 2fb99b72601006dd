#pragma once

#include <functional>

#include "cli/commands.h"
#include "run/checkpoint.h"

/// What the commands share in reading their arguments.
namespace reverie::cli {

bool is_assignment(const std::string& word);

Config config_of(const Arguments& arguments);
Checkpoint checkpoint_of(const Arguments& arguments);

/// From here on, SIGINT, SIGTERM and SIGHUP only make the returned function true.
std::function<bool()> catch_signals();
/// 0, or 128 + the signal that was caught.
int signal_status();

}  // namespace reverie::cli
