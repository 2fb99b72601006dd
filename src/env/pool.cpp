#include "env/pool.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "core/errors.h"
#include "env/env.h"
#include "env/gymnasium.h"

namespace reverie {
namespace {

class BuiltInPool final : public EnvPool {
 public:
  BuiltInPool(const Config& config, int64_t size) : repeat_(config.action_repeat.value_or(1)) {
    EnvConfig arguments = config.env_config;
    if (config.max_episode_steps) {
      arguments["max_episode_steps"] = std::to_string(*config.max_episode_steps * repeat_);
    }
    for (int64_t i = 0; i < size; ++i) envs_.push_back(make_env(config.env, arguments));
    description_ = {
        .spaces = envs_[0]->spaces(),
        .solved_return = envs_[0]->solved_return(),
        .layouts = envs_[0]->layouts(),
        .time_limit = envs_[0]->step_limit(),
        .frames_per_second = envs_[0]->frames_per_second() / static_cast<double>(repeat_)};
  }

  const EnvDescription& description() const override { return description_; }
  int64_t size() const override { return std::ssize(envs_); }

  Values reset(const Resets& resets) override {
    Values observations;
    for (const auto& [i, seed] : resets) observations[i] = envs_.at(i)->reset(seed);
    return observations;
  }

  std::map<int64_t, Step> step(const Values& actions) override {
    std::map<int64_t, Step> steps;
    for (const auto& [i, action] : actions) {
      Step& step = steps[i];
      for (int64_t n = 0; n < repeat_ && !step.ends_episode(); ++n) {
        const double earlier = step.reward;
        step = envs_.at(i)->step(action);
        step.reward += earlier;
      }
    }
    return steps;
  }

  bool keep(const Archive& archive) override {
    if (archive.restores() && archive.is_empty()) return false;
    for (size_t i = 0; i < envs_.size(); ++i) envs_[i]->keep(archive.under(std::to_string(i)));
    return true;
  }

  std::optional<Array> render() override { return envs_[0]->render(); }

 private:
  int64_t repeat_;
  std::vector<std::unique_ptr<Env>> envs_;
  EnvDescription description_;
};

}  // namespace

bool is_built_in(const Config& config) {
  const std::vector<std::string> ids = built_in_envs();
  const bool needs_python = config.python || config.num_env_runners > 0 ||
                            config.evaluation_num_env_runners > 0 || !config.obs_keys.empty() ||
                            config.action_bounds;
  return !needs_python && std::ranges::find(ids, config.env) != ids.end();
}

std::unique_ptr<EnvPool> open_envs(const Config& config, const PoolOptions& options) {
  if (config.env.empty()) {
    throw InputError("no environment was given; name a Gymnasium id, file.py:Class, or one of {}",
                     fmt::join(built_in_envs(), ", "));
  }
  if (is_built_in(config)) return std::make_unique<BuiltInPool>(config, options.size);
  return open_gymnasium(config, options);
}

void anchor_paths(Config& config) {
  // Links are left alone: a virtual environment's interpreter is one.
  const auto anchor = [](std::string& path) { path = std::filesystem::absolute(path).string(); };
  if (config.env.find(".py:") != std::string::npos) anchor(config.env);
  if (config.init_from) anchor(*config.init_from);
  if (config.python && config.python->find('/') != std::string::npos) anchor(*config.python);
}

}  // namespace reverie
