#pragma once

#include <nlohmann/json.hpp>

#include "api/launch.h"
#include "train/loaded_agent.h"

/// Each command passes its arguments to the library, and formats the result.
namespace reverie::cli {

/// The parsed arguments of all commands.
struct Arguments {
  std::vector<std::string> command_line;
  std::vector<std::string> words;  // ENV, then key=value.
  std::vector<std::string> presets;
  std::vector<std::string> data;
  std::optional<std::string> config_file;
  std::optional<std::string> observation;
  std::optional<std::string> action;
  std::optional<std::string> env;
  std::optional<std::string> out;
  std::optional<std::string> video;
  std::string run;
  std::optional<std::string> checkpoint;
  int64_t episodes = 10;
  int64_t updates = 10;
  std::optional<int64_t> steps;
  int64_t seed = 0;
  std::optional<int64_t> seeds;
  std::optional<int64_t> onnx_seed;
  std::optional<Mode> mode;
  bool same_task = false;
  std::optional<std::string> dream_actions;
  DreamOptions dream;
};

bool is_assignment(const std::string& word);

Config config_of(const Arguments& arguments);
/// Returns `config_of(arguments)`, with `num_learners` defaulting to mpiexec's number of processes.
Config launched_config_of(Arguments arguments);
/// Opens the checkpoint to act with (by default the best), and applies `--env` and any settings.
Checkpoint player_of(const Arguments& arguments);

/// Returns the plan of the run that `config` describes. Opens the environment and reads the data.
Plan plan_of(const Arguments& arguments, Config config, const LearnerGroup& group);

/// Makes a process that `train_seeds` started save and stop when its parent dies.
void end_with_other_seeds();

Result train(const Arguments& arguments);
Result train_seeds(const Arguments& arguments);
Result resume(const Arguments& arguments);
Result report(const Arguments& arguments);
Result eval(const Arguments& arguments);
Result dream(const Arguments& arguments);
Result data_inspect(const Arguments& arguments);
Result data_convert(const Arguments& arguments);
Result data_record(const Arguments& arguments);
Result export_policy(const Arguments& arguments);
Result import_rllib(const Arguments& arguments);
Result describe(const Arguments& arguments);
Result check_env(const Arguments& arguments);
Result bench(const Arguments& arguments);
Result config(const Arguments& arguments);
Result presets(const Arguments& arguments);

/// Runs the command that the arguments name, and returns its exit status.
int run_command_line(int argc, char** argv);

}  // namespace reverie::cli
