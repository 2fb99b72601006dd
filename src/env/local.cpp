#include "env/pool.h"

#include <fmt/std.h>

#include <ranges>

#include "env/builtin/built_in.h"
#include "env/checked.h"

namespace reverie {
namespace {

template <class Kind>
class LocalPool : public EnvPool {
 public:
  LocalPool(const Config& config, std::vector<std::unique_ptr<Kind>> envs,
            const std::string& identity)
      : repeat_(config.action_repeat.value_or(1)),
        envs_(std::move(envs)),
        description_{.spaces = envs_[0]->spaces(),
                     .layouts = envs_[0]->layouts(),
                     .time_limit = envs_[0]->time_limit(),
                     .identity = identity} {}

  const EnvDescription& description() const override { return description_; }
  int64_t size() const override { return std::ssize(envs_); }

  Steps reset(const Resets& resets) override {
    const auto copies = std::views::keys(resets);
    Steps starts(description_.spaces.observation, {copies.begin(), copies.end()});
    for (int64_t row = 0; const auto& [i, seed] : resets)
      starts.put(row++, {.observation = envs_.at(i)->reset(seed)}, /*first=*/true);
    return starts;
  }

  Steps step(const Shape& copies, const Arrays& actions) override {
    Steps steps(description_.spaces.observation, copies);
    for (int64_t row = 0; row < steps.size(); ++row) {
      const Arrays action = get_row(actions, row);
      Step step;
      for (int64_t n = 0; n < repeat_ && !step.ends_episode(); ++n) {
        const double earlier = step.reward;
        step = envs_.at(copies[row])->step(action);
        step.reward += earlier;
      }
      steps.put(row, std::move(step));
    }
    return steps;
  }

  bool serialize(const Archive& /*archive*/) override { return false; }
  std::optional<Array> render() override { return std::nullopt; }

 protected:
  int64_t repeat_;
  std::vector<std::unique_ptr<Kind>> envs_;
  EnvDescription description_;
};

class BuiltInPool final : public LocalPool<BuiltInEnv> {
 public:
  BuiltInPool(const Config& config, std::vector<std::unique_ptr<BuiltInEnv>> envs)
      : LocalPool(config, std::move(envs), config.env) {
    description_.solved_return = envs_[0]->solved_return();
    description_.frames_per_second = envs_[0]->frames_per_second() / static_cast<double>(repeat_);
  }

  bool serialize(const Archive& archive) override {
    if (archive.restores() && archive.is_empty()) return false;
    for (size_t i = 0; i < envs_.size(); ++i) envs_[i]->serialize(archive.under(std::to_string(i)));
    return true;
  }

  std::optional<Array> render() override { return envs_[0]->render(); }
};

/// Returns the time limit in the environment's own steps, before action repeat.
std::optional<int64_t> time_limit_of(const Config& config) {
  if (!config.max_episode_steps) return std::nullopt;
  return *config.max_episode_steps * config.action_repeat.value_or(1);
}

std::unique_ptr<EnvPool> open_given(const EnvMaker& make, const Config& config, int64_t size) {
  if (!config.env_config.empty() || !config.obs_keys.empty() || config.action_bounds) {
    throw InputError("env_config, obs_keys and action_bounds have no effect on an Env in C++");
  }
  if (config.num_env_runners > 0 || config.evaluation_num_env_runners > 0)
    throw InputError("an Env in C++ runs in this process, so it can have no env runners");
  std::vector<std::unique_ptr<CheckedEnv>> envs(size);
  for (auto& env : envs) {
    env = std::make_unique<CheckedEnv>(make(), time_limit_of(config));
    if (env->spaces() != envs[0]->spaces())
      throw InputError("the copies of the Env have different spaces");
  }
  const Env& first = envs[0]->inner();
  const std::string type = fmt::format("{}", typeid(first));
  return std::make_unique<LocalPool<CheckedEnv>>(config, std::move(envs), type);
}

}  // namespace

std::unique_ptr<EnvPool> open_built_in(const Config& config, int64_t size) {
  EnvConfig arguments = config.env_config;
  if (const auto limit = time_limit_of(config))
    arguments["max_episode_steps"] = std::to_string(*limit);
  std::vector<std::unique_ptr<BuiltInEnv>> envs(size);
  for (auto& env : envs) env = make_env(config.env, arguments);
  return std::make_unique<BuiltInPool>(config, std::move(envs));
}

EnvChoice given_env(EnvMaker make) {
  const auto open = [make = std::move(make)](const Config& config, const PoolOptions& options) {
    return open_given(make, config, options.size);
  };
  return {.name = "<Env>", .given = std::make_shared<GivenEnv>(GivenEnv{.open = open})};
}

}  // namespace reverie
