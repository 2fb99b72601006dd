#include "checkpoint/trust.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "config/env_names.h"
#include "env/builtin/built_in.h"

namespace reverie {
namespace {

/// Returns the path of the run's trust file. Each line of it is one config that the user approved.
std::optional<Path> notes_on(const std::string& run_id) {
  const char* const state = std::getenv("XDG_STATE_HOME");
  const char* const home = std::getenv("HOME");
  if (run_id.empty()) return std::nullopt;
  if (state != nullptr && *state == '/') return Path(state) / "reverie/own-runs" / run_id;
  if (home != nullptr && *home == '/') return Path(home) / ".local/state/reverie/own-runs" / run_id;
  return std::nullopt;
}

std::string choice_of(const Config& config, const std::optional<Path>& file = std::nullopt) {
  Json choice = {config.env, config.python.value_or(""), config.env_config};
  if (file) {
    std::ifstream source(*file, std::ios::binary);
    choice.push_back(std::string(std::istreambuf_iterator<char>(source), {}));
  }
  return lossy_dump(choice);
}

bool is_noted(const Path& notes, const std::string& choice) {
  std::ifstream file(notes);
  for (std::string line; std::getline(file, line);) {
    if (line == choice) return true;
  }
  return false;
}

}  // namespace

void trust(const std::string& run_id, const Config& config) {
  const std::optional<Path> notes = notes_on(run_id);
  if (!notes || (!names_code(config.env) && !config.python)) return;
  std::error_code read_only;
  create_directories(notes->parent_path(), read_only);
  permissions(notes->parent_path(), std::filesystem::perms::owner_all, read_only);
  for (const std::string& choice :
       {choice_of(config), choice_of(config, file_of_env(config.env))}) {
    // Start with a newline, since a crash may have truncated the previous line.
    if (!is_noted(*notes, choice)) std::ofstream(*notes, std::ios::app) << "\n" + choice;
  }
}

bool is_trusted(const std::string& run_id, const Config& stored, const Config& now) {
  const std::optional<Path> notes = notes_on(run_id);
  return notes && is_noted(*notes, now.env == stored.env ? choice_of(stored)
                                                         : choice_of(stored, file_of_env(now.env)));
}

Config distrusted(Config config, std::string_view why) {
  if (names_code(config.env)) {
    config.env_refusal = fmt::format(
        "the environment {0} is code that {1}; to start it, name it with --env", config.env, why);
  } else if (config.python && std::ranges::count(built_in_envs(), config.env) > 0) {
    config.env = "gymnasium:" + config.env;  // As the interpreter made it.
  }
  config.python.reset();
  return config;
}

}  // namespace reverie
