#include "run/train.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "core/yaml.h"
#include "run/briefing.h"
#include "run/trainer.h"

namespace reverie {
namespace {

/// The starts of the names of the settings that give trained weights their meaning.
const std::vector<std::string_view> kModelSettings = {
    "algorithm", "recipe", "model", "fcnet_", "symlog_obs", "standardize_obs", "normalize_actions"};
/// And of those that a run's replay, generators and environments rest on.
const std::vector<std::string_view> kRunSettings = {
    "seed", "num_envs", "obs_keys", "action_bounds", "action_repeat", "init_from", "data.held_out"};

void check_unchanged(const std::vector<std::string_view>& fixed, const Config& before,
                     const Config& after, std::string_view advice) {
  const Json old_values = config_to_json(before);
  const Json new_values = config_to_json(after);
  for (const auto& [name, value] : new_values.items()) {
    const bool is_fixed = std::ranges::any_of(
        fixed, [&key = name](std::string_view start) { return key.starts_with(start); });
    if (!is_fixed || value == old_values[name]) continue;
    throw InputError("{} is {}, but the run was trained with {}; {}", name,
                     excerpt(inline_yaml(value)), excerpt(inline_yaml(old_values[name])), advice);
  }
}

void check_spaces(const Spaces& trained, const Spaces& found) {
  if (trained == found) return;
  throw InputError("the run was trained on observation ({}) and action ({}), not ({}) and ({})",
                   describe(trained.observation), describe(trained.action),
                   describe(found.observation), describe(found.action));
}

void check_resumable(const Config& before, const Config& after) {
  check_unchanged(kModelSettings, before, after, "that would change the model");
  check_unchanged(kRunSettings, before, after, "init_from starts a new run from these weights");
  if (before.is_offline() != after.is_offline())
    throw InputError("env: a run cannot change between data alone and playing; use init_from");
}

std::optional<Arrays> initial_weights(const Plan& plan, std::FILE* messages) {
  if (!plan.config.init_from) return std::nullopt;
  return within("init_from", [&] {
    const Checkpoint source = open_checkpoint(*plan.config.init_from, "latest", messages);
    check_unchanged(kModelSettings, source.plan.config, plan.config, "give the same");
    check_spaces(source.plan.spaces, plan.spaces);
    return source.agent->weights();
  });
}

void tell(const TrainOptions& options, const std::string& text) {
  if (options.messages != nullptr) std::fputs(text.c_str(), options.messages);
}

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options) {
  const Setup setup(config, options.out.value_or("runs"), options.interrupted);
  setup.plan.check_memory();
  std::optional<Arrays> weights = initial_weights(setup.plan, options.messages);
  RunFolder folder = RunFolder::create(options.out, setup.plan.config);
  Shelf shelf(folder.path());
  TrainingState state(setup, folder.path(), options.interrupted);
  if (weights) state.agent->load_weights(*weights);
  weights.reset();
  tell(options, briefing(setup, folder.path()));
  return Trainer(setup, state, folder, shelf, options).run();
}

TrainResult resume(const Path& run, const std::vector<std::string>& assignments,
                   const TrainOptions& options) {
  RunFolder folder = RunFolder::reopen(run);
  const Path file = RunFolder::config_file(run);
  Config config =
      load_config({.file = file, .assignments = assignments, .new_stop_replaces = true});
  anchor_paths(config);
  data::anchor_paths(config.data);
  check_resumable(load_config({.file = file}), config);
  const Setup setup(config, folder.path(), options.interrupted);
  setup.plan.check_memory();

  Shelf shelf(folder.path());
  std::unique_ptr<TrainingState> state;
  const auto start_afresh = [&] {
    state = nullptr;
    state = std::make_unique<TrainingState>(setup, folder.path(), options.interrupted);
  };
  const auto restore = [&](const Path& checkpoint) {
    const Manifest manifest(checkpoint);
    if (manifest.is_intact) {
      check_resumable(manifest.config, config);  // Someone may have edited the file.
      check_spaces(manifest.spaces, setup.plan.spaces);
    }
    start_afresh();
    state->restore(manifest);
  };
  Path resumed;
  if (shelf.resumable().empty()) {  // It was killed before its first checkpoint.
    start_afresh();
    if (const auto weights = initial_weights(setup.plan, options.messages))
      state->agent->load_weights(*weights);
  } else {
    resumed = shelf.open_newest(restore, options.messages);
  }

  shelf.go_on_from(resumed);
  folder.write_config(setup.plan.config);
  tell(options,
       briefing(setup, folder.path()) +
           summary_line("resumes", resumed.empty() ? "from the start"
                                                   : "from " + resumed.filename().string()) +
           warning_lines(state->feed->warnings()));
  return Trainer(setup, *state, folder, shelf, options).run();
}

}  // namespace reverie
