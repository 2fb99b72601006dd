#include "env/builtin/built_in.h"

#include <fmt/ranges.h>

#include <array>

#include "base/errors.h"
#include "base/yaml.h"

namespace reverie {
namespace {

struct Entry {
  std::string_view id;
  std::unique_ptr<BuiltInEnv> (*make)();
};

constexpr auto kEnvs = std::to_array<Entry>({
    {.id = "CartPole-v1", .make = make_cart_pole},
    {.id = "Pendulum-v1", .make = make_pendulum},
    {.id = "FrozenLake-v1", .make = make_frozen_lake},
    {.id = "FrozenLake8x8-v1", .make = make_frozen_lake_8x8},
    {.id = "Recall-v0", .make = make_recall},
});

}  // namespace

void BuiltInEnv::configure(const EnvConfig& given) {
  std::vector<Setting> known = arguments();
  known.push_back({.name = "max_episode_steps", .binding = kind::count(time_limit_, 1)});
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const Setting& argument : known) names.push_back(argument.name);

  for (const auto& [name, text] : given) {
    const auto argument = std::ranges::find(known, name, &Setting::name);
    if (argument == known.end()) {
      throw InputError(
          "env_config: unknown argument '{}'; did you mean '{}'? The built-in task takes {}; "
          "gymnasium:ID selects Gymnasium's implementation",
          excerpt(name), nearest(name, names), fmt::join(names, ", "));
    }
    const Json value = parse_yaml(text, name);
    argument->binding.assign("env_config." + name,
                             value.contains("!tuple") ? value.front() : value);
  }
}

Arrays BuiltInEnv::reset(std::optional<uint64_t> seed) {
  if (seed) rng_ = Rng(*seed);
  elapsed_ = 0;
  restart(rng_);
  return {{kObservation, observe()}};
}

Step BuiltInEnv::step(const Arrays& action) {
  ++elapsed_;
  const Outcome outcome = advance(action.at(kAction), rng_);
  return {.observation = {{kObservation, observe()}},
          .reward = outcome.reward,
          .terminated = outcome.terminated,
          .truncated = elapsed_ >= time_limit_};
}

void BuiltInEnv::serialize(const Archive& archive) {
  archive("rng", rng_);
  archive("elapsed", elapsed_);
  serialize_task(archive);
}

GymSpaces BuiltInEnv::layouts() const {
  GymSpaces layouts = layouts_of(spaces());
  if (const std::vector<double> high = reach(); !high.empty()) {
    GymLeaf& leaf = layouts.observation.at(kObservation);
    leaf.low = leaf.high = high;
    for (double& bound : leaf.low) bound = -bound;
  }
  return layouts;
}

std::vector<std::string> built_in_envs() {
  std::vector<std::string> ids;
  ids.reserve(kEnvs.size());
  for (const Entry& entry : kEnvs) ids.emplace_back(entry.id);
  return ids;
}

std::unique_ptr<BuiltInEnv> make_env(const std::string& id, const EnvConfig& arguments) {
  const auto* const entry = std::ranges::find(kEnvs, id, &Entry::id);
  if (entry == kEnvs.end()) throw InputError("unknown environment '{}'", excerpt(id));
  std::unique_ptr<BuiltInEnv> env = entry->make();
  env->configure(arguments);
  return env;
}

}  // namespace reverie
