#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "agents/agent.h"
#include "api/launch.h"

/// Each command passes its arguments to the library, and words the result.
namespace reverie::cli {

/// What any command may be given.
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
  std::optional<Mode> mode;
  bool same_task = false;
  bool chose_actions = false;
  DreamOptions dream;
};

Result train(const Arguments& arguments);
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

}  // namespace reverie::cli
