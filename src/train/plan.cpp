#include "train/plan.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "agents/registry.h"
#include "base/errors.h"
#include "base/machine.h"
#include "base/yaml.h"
#include "config/config_io.h"
#include "nn/runtime/gpu.h"
#include "replay/stream.h"
#include "report/units.h"

namespace reverie {
namespace {

constexpr double kProgramBytes = 185e6;
constexpr int64_t kLeastUsefulRows = 4;
constexpr double kLearnedBytes = 4 * sizeof(float);  // A weight, its gradient and two moments.
constexpr double kSavingBytes = 4 * sizeof(float);   // Two copies of the moments.

UpdateCost cost_of(const Spaces& spaces, Config config, bool on_gpu) {
  if (on_gpu) config.kernels = "plain";
  return agent_kind(config).estimate_update(spaces, config);
}

/// Lowers the default `gamma` to fit the time limit. The critic need not look further ahead than a
/// quarter of an episode, and learns faster with the shorter horizon.
Config with_discount(Config config, std::optional<int64_t> time_limit) {
  const std::optional<int64_t> actions = config.most_actions(time_limit);
  if (std::exchange(config.gamma_fits_time_limit, false) && actions && !config.is_offline())
    config.gamma = std::clamp(1 - 4.0 / static_cast<double>(*actions), 0.95, config.gamma);
  return config;
}

void check_settings_apply(const Config& config, const Spaces& spaces) {
  const auto refuse = [](bool is_idle, const char* name, const char* reason) {
    if (is_idle) throw InputError("{} would have no effect; {}", name, reason);
  };
  const bool blind = std::ranges::none_of(std::views::values(spaces.observation), &Field::is_image);
  const size_t choices =
      std::ranges::count_if(std::views::values(spaces.action), &Field::is_discrete);
  refuse(config.pixel_range && blind, "pixel_range", "the observation has no image");
  refuse(config.strided_convolutions && blind, "strided_convolutions",
         "the observation has no image");
  refuse(config.brighten_images && !config.scaling().brightens_any(spaces.observation),
         "brighten_images", "no image is scaled by its own bounds");
  refuse(!config.decode_images && blind, "decode_images", "the observation has no image");
  refuse(!config.bound_dynamics_actions && choices == spaces.action.size(),
         "bound_dynamics_actions", "the actions are discrete");
  refuse(!config.actor_unimix && choices == 0, "actor_unimix", "the actions are continuous");
  refuse(config.cloning.chunk && choices == spaces.action.size(), "action_chunk",
         "the actions are discrete");
  if (config.cloning.chunk > 1 && choices > 0)
    throw InputError("action_chunk must be 1 where a part of the action is discrete");
}

/// Returns advice on the smallest change of settings that fits the run in memory. It tries keeping
/// less data in memory, then a smaller batch, and last a smaller model.
std::string remedy(const Plan& plan) {
  const double room = memory_bytes() - plan.training_bytes;
  if (room > 100e6) {
    const double each = std::floor(0.4 * room / 1e6);
    std::string settings =
        plan.data_bytes > each * 1e6 ? fmt::format(" data.memory_mb={}", each) : "";
    if (plan.replay_bytes > each * 1e6)
      settings += fmt::format(" replay_buffer_config.memory_mb={}", each);
    if (!settings.empty()) return "it would fit with" + settings + ", which keeps the rest on disk";
  }
  const auto fits = [&](const Config& config) {
    return Plan(config, {.spaces = plan.spaces}, plan.group).training_bytes < 0.8 * memory_bytes();
  };
  Config smaller = plan.config;
  if (!smaller.reads(trait::kDreamer | trait::kCloning)) return "use a smaller model or batch";
  const bool has_sizes = smaller.reads(trait::kDreamer);
  int64_t& batch = has_sizes ? smaller.batch_size : smaller.cloning.batch_size;
  while ((batch /= 2) >= (has_sizes ? kLeastUsefulRows * smaller.learners() : 1)) {
    if (has_sizes) batch -= batch % smaller.learners();
    if (fits(smaller)) {
      return fmt::format("it would fit with {}={}",
                         has_sizes ? "batch_size_B" : "train_batch_size_per_learner", batch);
    }
  }
  if (!has_sizes) return "lower fcnet_hiddens";
  smaller = plan.config;
  smaller.model = {};
  for (const std::string& size : std::views::reverse(model_size_names(smaller.recipe))) {
    smaller.model_size = size;
    if (fits(smaller)) return "it would fit with model_size=" + size;
  }
  return "lower model_size, batch_size_B, batch_length_T and horizon_H";
}

}  // namespace

Plan::Plan(Config given, EnvDescription env, LearnerGroup learners, double data_memory)
    : config(
          with_discount(for_observation(std::move(given), env.spaces.observation), env.time_limit)),
      group(std::move(learners)),
      own(share_of(config, group)),
      gpu(choose_gpu(config.device, group)),
      spaces(std::move(env.spaces)),
      layouts(std::move(env.layouts)),
      found{.env = env.identity, .time_limit = env.time_limit, .code = env.code},
      readings(std::move(env.readings)),
      goal_fault(env.goal_fault),
      stop(config.stop),
      parameters(agent_kind(config).count_parameters(spaces, config)),
      reward_normalizer_(env.reward_normalizer) {
  check_settings_apply(config, spaces);
  check_gpu_settings(config, gpu.has_value());
  if (stop.when_solved) stop.eval_return = env.solved_return;
  config.threads = own.threads.value_or(1) * group.size();

  const auto real = [](int64_t count) { return static_cast<double>(count); };
  const double here = real(group.on_this_host());
  const int64_t agents = 1 + (config.evaluation_parallel ? 1 : 0) +
                         std::max(config.sampling_parallel ? 1 : 0, config.is_real_time() ? 2 : 0);
  const double values = real(agents * parameters.total());
  const double computing = kLearnedBytes * values + cost_of(spaces, own, gpu.has_value()).bytes;
  gpu_bytes = gpu ? computing : 0;
  training_bytes = here * (kProgramBytes + kSavingBytes * values + computing - gpu_bytes);
  data_bytes = here * data_memory;
  if (config.is_offline()) return;

  const int64_t steps =
      std::min(config.replay_capacity, config.stop.env_steps.value_or(config.replay_capacity));
  replay_disk_bytes = real(steps) * real(Stream::slot_bytes(spaces));
  if (config.replays_windows())
    context_disk_bytes =
        real(config.checkpoints_kept + 2) * real(steps) * real(config.sizes().state_bytes());
  const double free = std::max(0.0, memory_bytes() - training_bytes - data_bytes);
  replay_budget = own.replay_memory_mb ? *own.replay_memory_mb * 1e6 : free / 2 / here;
  replay_bytes = here * (std::min(replay_disk_bytes / real(group.size()), replay_budget) +
                         real(own.num_envs * ByteLog::kBlockBytes));
}

void Plan::check_memory() const {
  if (peak_bytes() <= memory_bytes()) return;
  throw InputError("this run needs about {}, but this machine has {}; {}",
                   format_bytes(peak_bytes()), format_bytes(memory_bytes()), remedy(*this));
}

void Plan::check_learnable() const {
  if (!reward_normalizer_.empty()) {
    throw InputError(
        "{} rescales rewards by running statistics, so returns could not be compared over time, "
        "even in evaluations; remove the wrapper, since rewards need no scaling",
        reward_normalizer_);
  }
  if (config.action_bounds && !config.normalize_actions && !config.env.empty())
    throw InputError("action_bounds is only enforced with normalize_actions=true");
  const auto is_wide = [](const Field& action) {
    return !action.is_discrete() &&
           (std::ranges::min(action.low) < -1 || std::ranges::max(action.high) > 1);
  };
  if (config.about().has_world_model && !config.normalize_actions &&
      config.bound_dynamics_actions &&
      std::ranges::any_of(std::views::values(spaces.action), is_wide)) {
    throw InputError(
        "the model cannot tell actions beyond [-1, 1] apart; set normalize_actions=true, or "
        "bound_dynamics_actions=false");
  }
}

void Plan::check_storable() const {
  check_size(config);
  Json texts = config_to_json(config);
  texts["a name in the observation or the action"] = {spaces, layouts};
  for (const auto& [name, value] : texts.items()) check_utf8(name, value);
  const std::string source = "the config that the run would store";
  stored_config(parse_yaml(config_to_yaml(config), source), source);
}

std::unique_ptr<Agent> Plan::make_agent(const LearnerGroup& among) const {
  nn::set_threads(own.threads.value_or(1));
  return agent_kind(config).make(spaces, config,
                                 gpu ? nn::open_gpu(gpu->index, among) : nn::cpu_device(among));
}

}  // namespace reverie
