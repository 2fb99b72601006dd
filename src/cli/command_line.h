#pragma once

namespace reverie::cli {

/// Runs the command that the arguments name, and returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace reverie::cli
