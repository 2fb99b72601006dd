#include "api/export.h"

#include <algorithm>

#include "api/evaluate.h"
#include "deploy/acting_graph.h"

namespace reverie {
namespace {

/// Maps actions from [-1, 1] to `action_bounds`, for a run that learned from normalized data
/// without knowing the real bounds.
void stretch_to_bounds(deploy::PolicySpec& spec, const Checkpoint& checkpoint) {
  const auto& bounds = checkpoint.plan.config.action_bounds;
  if (checkpoint.manifest.config.action_bounds) return;
  for (auto& [key, field] : spec.spaces.action) {
    if (field.is_discrete() || field != Field::bounded(std::vector(field.low.size(), -1.0F),
                                                       std::vector(field.low.size(), 1.0F)))
      continue;
    if (!bounds) {
      throw InputError(
          "this run learned normalized actions, and does not know their bounds; name the "
          "environment with --env, or give action_bounds=[low,high]");
    }
    spec.layouts.action.at(key).low = {bounds->first};
    spec.layouts.action.at(key).high = {bounds->second};
    std::ranges::fill(field.low, static_cast<float>(bounds->first));
    std::ranges::fill(field.high, static_cast<float>(bounds->second));
    spec.normalized_actions = true;
  }
}

}  // namespace

deploy::PolicySpec policy_spec_of(const Checkpoint& checkpoint, const EnvChoice& env,
                                  std::optional<Mode> mode) {
  const Plan& plan = checkpoint.plan;
  const Config& config = plan.config;
  deploy::PolicySpec spec{
      .mode = mode.value_or(checkpoint.mode()),
      .layouts = plan.layouts,
      .spaces = plan.spaces,
      .scaling = config.scaling(),
      .normalized_actions = config.normalize_actions,
      .has_world_model = config.about().has_world_model,
      .categoricals = config.about().has_world_model ? config.sizes().categoricals : 0,
      .bounds_actions = config.bound_dynamics_actions,
      .actor_unimix = config.actor_unimix,
      .dreams = config.dreams(),
      .pools = config.recipe_parts().wide_convolutions && !config.strided_convolutions,
      .uses_relu = config.cloning.activation == "relu",
      .weights = checkpoint.agent->weights()};
  if (env.name) {
    const EvalEnvs eval(checkpoint, env, {});
    spec.layouts = eval.envs->description().layouts;
    spec.spaces.action = eval.units.space;
    spec.normalized_actions = eval.units.normalized;
  } else if (config.env.empty() && config.data.action_units == "normalized") {
    stretch_to_bounds(spec, checkpoint);
  }
  within("the agent cannot be exported", [&] { deploy::keep_acting_weights(spec); });
  return spec;
}

void check_policy_file(std::string_view argument, const Path& file) {
  within(std::string(argument), [&] { deploy::check_policy_extension(file); });
  check_output(argument, file);
}

}  // namespace reverie
