#include "core/scope.h"

#include "core/text.h"

namespace reverie {
namespace {

struct Scope {
  std::string_view purpose;
  bool (*holds)(const Config&);
  std::vector<std::string_view> prefixes;
};

const std::vector<Scope> kScopes = {
    {"Dreamer; cloning has lr, fcnet_hiddens and train_batch_size_per_learner",
     [](const Config& c) { return !c.clones(); },
     {"model", "bound_", "batch_", "horizon_H", "gae_lambda", "entropy_scale", "return_", "soft_",
      "train_actor", "train_critic", "world_model_", "actor_", "critic_", "report_", "recipe",
      "replay_value_", "adaptive_", "warmup_"}},
    {"recipe=2023", [](const Config& c) { return c.recipe == 2023; }, {"soft_continues"}},
    {"recipe=2025",
     [](const Config& c) { return c.recipe == 2025; },
     {"strided_", "actor_unimix", "replay_buffer_config.context_mb"}},
    {"training with train_critic",
     [](const Config& c) { return c.train_critic; },
     {"replay_value_"}},
    {"algorithm=bc or marwil; Dreamer has world_model_lr, actor_lr, critic_lr, model_size and "
     "batch_size_B",
     [](const Config& c) { return c.clones(); },
     {"lr", "grad_clip", "fcnet_", "train_batch_size_per_learner"}},
    {"algorithm=marwil",
     [](const Config& c) { return c.algorithm == "marwil"; },
     {"beta", "vf_coeff", "bc_logstd_coeff", "moving_average_"}},
    {"Dreamer and MARWIL", [](const Config& c) { return c.algorithm != "bc"; }, {"gamma"}},
    {"training that plays an environment; a run on data alone counts updates",
     [](const Config& c) { return !c.is_offline(); },
     {"use_curiosity", "training_ratio", "replay_buffer_config.", "prefill_steps", "rollout_",
      "sampling_", "explore", "num_env_runners", "metrics_num_episodes_", "stop.env_steps",
      "data.replay_share"}},
    {"training on data alone",
     [](const Config& c) { return c.is_offline(); },
     {"dataset_num_iters_", "prefetch_batches", "data.held_out"}},
    {"runs with --data",
     [](const Config& c) { return c.is_offline() || !c.data.paths.empty(); },
     {"data."}},
    {"runs with an environment",
     [](const Config& c) { return !c.env.empty() || c.data.paths.empty(); },
     {"env_config", "evaluation_duration", "evaluation_explore", "stop.eval_return"}},
    {"an environment that is given by name, and played in worker processes",
     [](const Config& c) { return !c.env_is_given(); },
     {"python", "num_env_runners", "evaluation_num_env_runners", "max_env_restarts",
      "env_timeout_"}},
    {"runs with use_curiosity=true",
     [](const Config& c) { return c.use_curiosity; },
     {"intrinsic_", "extrinsic_", "curiosity_"}},
    {"a GPU", [](const Config& c) { return c.device != "cpu"; }, {"cuda_graphs"}},
};

}  // namespace

std::optional<std::string_view> why_unused(std::string_view setting, const Config& config) {
  for (const Scope& scope : kScopes) {
    if (!scope.holds(config) && starts_with_any(setting, scope.prefixes)) return scope.purpose;
  }
  return std::nullopt;
}

}  // namespace reverie
