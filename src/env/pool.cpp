#include "env/pool.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "config/env_names.h"
#include "env/builtin/built_in.h"
#include "env/paced.h"
#include "env/python/pool.h"

namespace reverie {
bool is_built_in(const Config& config) {
  const std::vector<std::string> ids = built_in_envs();
  const bool needs_python = config.python || config.num_env_runners > 0 ||
                            config.evaluation_num_env_runners > 0 || !config.obs_keys.empty() ||
                            config.action_bounds;
  return !needs_python && std::ranges::find(ids, config.env) != ids.end();
}

namespace {

std::unique_ptr<EnvPool> open_unpaced(const Config& config, const PoolOptions& options) {
  if (config.env.empty()) {
    throw InputError("no environment was given; name a Gymnasium id, file.py:Class, or one of {}",
                     fmt::join(built_in_envs(), ", "));
  }
  if (config.given_env) return config.given_env->open(config, options);
  if (!config.env_refusal.empty()) throw InputError("{}", config.env_refusal);
  if (config.env_is_given()) {
    throw InputError(
        "the environment {} was an object in the program that trained this run; give it again, or "
        "name one such as file.py:Class",
        excerpt(config.env));
  }
  if (is_built_in(config)) return open_built_in(config, options.size);
  return open_gymnasium(config, options);
}

}  // namespace

std::unique_ptr<EnvPool> open_envs(const Config& config, const PoolOptions& options) {
  std::unique_ptr<EnvPool> envs = open_unpaced(config, options);
  if (config.autoreset_mode != "auto" && !envs->description().is_batched)
    throw InputError("autoreset_mode would have no effect; {} is not batched", config.env);
  return config.control_rate ? paced(std::move(envs), *config.control_rate) : std::move(envs);
}

void anchor_paths(Config& config) {
  // Do not resolve symlinks: a virtual environment's interpreter is one.
  const auto anchor = [](std::string& path) { path = std::filesystem::absolute(path).string(); };
  if (file_of_env(config.env)) anchor(config.env);
  if (config.init_from) anchor(*config.init_from);
  if (config.python && config.python->find('/') != std::string::npos) anchor(*config.python);
}

}  // namespace reverie
