#include "cli/commands.h"

#include "base/errors.h"
#include "config/config_io.h"
#include "data/sources.h"
#include "distributed/launch.h"
#include "train/loaded_agent.h"

namespace reverie::cli {

bool is_assignment(const std::string& word) { return word.find('=') != std::string::npos; }

Config config_of(const Arguments& arguments) {
  ConfigLayers layers{.presets = arguments.presets,
                      .file = arguments.config_file,
                      .env = arguments.env,
                      .data = arguments.data};
  for (const std::string& word : arguments.words) {
    std::error_code unreadable;
    if (!layers.data.empty() && std::filesystem::is_regular_file(word, unreadable)) {
      layers.data.push_back(word);  // The shell has expanded a pattern.
    } else if (!layers.env && !is_assignment(word)) {
      layers.env = word;
    } else {
      layers.assignments.push_back(word);
    }
  }
  Config config = load_config(layers);
  anchor_paths(config);
  data::anchor_paths(config.data);
  return config;
}

Config launched_config_of(Arguments arguments) {
  if (launched_processes() > 1 && config_of(arguments).num_learners == 0) {
    arguments.words.push_back(fmt::format("num_learners={}", launched_processes()));
  }
  return config_of(arguments);
}

Checkpoint player_of(const Arguments& arguments) {
  return open_checkpoint(arguments.run, arguments.checkpoint.value_or("best"), stderr,
                         {.env = arguments.env, .assignments = arguments.words});
}

}  // namespace reverie::cli
