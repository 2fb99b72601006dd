#include "train/resuming.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/yaml.h"
#include "config/config_io.h"
#include "config/env_names.h"
#include "config/settings.h"
#include "data/sources.h"
#include "train/loaded_agent.h"

namespace reverie {
namespace {

void check_unchanged(uint32_t fixed, const Config& before, const Config& after,
                     std::string_view advice) {
  const Json old_values = values_with(fixed, before);
  const Json new_values = values_with(fixed, after);
  for (const auto& [name, value] : new_values.items()) {
    if (value == old_values[name]) continue;
    throw InputError("{} is {}, but the run was trained with {}; {}", name,
                     excerpt(inline_yaml(value)), excerpt(inline_yaml(old_values[name])), advice);
  }
}

void check_same_model(const Config& before, const Config& after, std::string_view advice) {
  if (before.dreams() != after.dreams()) {
    throw InputError("horizon_H is {}, but the run was trained with {}; {}", after.horizon,
                     before.horizon, advice);
  }
  check_unchanged(trait::kFixedByModel, before, after, advice);
}

void check_spaces(const Spaces& trained, const Spaces& found) {
  if (trained == found) return;
  throw InputError(
      "the run was trained on observation ({}) and action ({}), not ({}) and ({}){}",
      describe(trained.observation), describe(trained.action), describe(found.observation),
      describe(found.action),
      found.observation.contains(kOfferedMask) && !trained.observation.contains(kOfferedMask)
          ? "; give find_action_mask=false"
          : "");
}

/// Throws InputError if a run cannot resume with `after`. `num_envs` may have grown to
/// `least_envs`.
void check_resumable(Config before, const Config& after, int64_t least_envs) {
  if (!after.is_offline()) before.num_envs = std::max(before.num_envs, least_envs);
  check_same_model(before, after, "that would change the model");
  check_unchanged(trait::kFixedByRun, before, after,
                  "init_from starts a new run from these weights");
  if (before.is_offline() != after.is_offline())
    throw InputError("env: a run cannot switch between offline and online training; use init_from");
}

}  // namespace

Resumption::Resumption(const Path& folder, const std::vector<std::string>& assignments,
                       bool is_vouched_for)
    : run(folder), same_task(is_vouched_for) {
  const Config before = admitted(run.config, run.record.origin, folder);
  config = with_changes(before, assignments);
  anchor_paths(config);
  data::anchor_paths(config.data);
  check_resumable(before, config, config.learners());
  if (config.init_from != before.init_from)
    throw InputError("init_from cannot change; only a new run starts from other weights");
  if (same_task && config.stop.eval_return && !names_same_task(before, config) &&
      std::ranges::count(names_in(assignments), "stop.eval_return") == 0)
    throw InputError("stop.eval_return was set before the task changed; give it again, or null");
}

void Resumption::check(const Manifest& newest, const Plan& plan) const {
  // The user may have edited config.yaml.
  check_resumable(newest.config, plan.config, plan.config.num_envs);
  check_all_used(plan.config, config_to_json(newest.config));
  check_spaces(newest.spaces, plan.spaces);
  const std::optional<std::string> change = task_change(newest.task(), plan.task());
  if (!change || same_task) return;
  throw InputError(
      "{}; init_from={} starts a new run from its weights. If its experience is still valid, "
      "resume with --same-task (in a program, same_task)",
      *change, run.folder.string());
}

std::optional<Arrays> initial_weights(const Plan& plan, std::FILE* messages) {
  if (!plan.config.init_from) return std::nullopt;
  return within("init_from", [&] {
    const Checkpoint source = open_checkpoint(*plan.config.init_from, "latest", messages);
    check_same_model(source.plan.config, plan.config, "use the same value");
    check_spaces(source.plan.spaces, plan.spaces);
    return source.agent->weights();
  });
}

}  // namespace reverie
