#include "api/export.h"

#include "api/evaluate.h"
#include "deploy/acting_graph.h"

namespace reverie {

deploy::PolicySpec policy_spec_of(const Checkpoint& checkpoint, const EnvChoice& env,
                                  std::optional<Mode> mode) {
  const Plan& plan = checkpoint.plan;
  const Config& config = plan.config;
  deploy::PolicySpec spec{
      .mode = mode.value_or(config.evaluation_mode()),
      .layouts = plan.layouts,
      .spaces = plan.spaces,
      .scaling = config.scaling(),
      .normalized_actions = config.normalize_actions,
      .has_world_model = config.about().has_world_model,
      .categoricals = config.about().has_world_model ? config.sizes().categoricals : 0,
      .bounds_actions = config.bound_dynamics_actions,
      .actor_unimix = config.actor_unimix,
      .pools = config.recipe_parts().wide_convolutions && !config.strided_convolutions,
      .uses_relu = config.cloning.activation == "relu",
      .weights = checkpoint.agent->weights()};
  if (env.name) {
    const EvalEnvs eval(checkpoint, env, {});
    spec.layouts = eval.envs->description().layouts;
    spec.spaces.action = eval.units.space;
    spec.normalized_actions = eval.units.normalized;
  }
  within("the agent cannot be exported", [&] { deploy::keep_acting_weights(spec); });
  return spec;
}

void check_policy_file(std::string_view argument, const Path& file) {
  within(std::string(argument), [&] { deploy::check_policy_extension(file); });
  check_output(argument, file);
}

}  // namespace reverie
