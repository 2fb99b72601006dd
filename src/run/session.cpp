#include "run/session.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "core/text.h"
#include "core/yaml.h"
#include "run/briefing.h"

namespace reverie {
namespace {

/// The starts of the names of the settings that give trained weights their meaning.
const std::vector<std::string_view> kModelSettings = {
    "algorithm",         "recipe",      "model",  "fcnet_",   "symlog_obs",  "standardize_obs",
    "normalize_actions", "pixel_range", "bound_", "strided_", "actor_unimix"};
/// And of those that a run's replay, generators and environments rest on.
const std::vector<std::string_view> kRunSettings = {
    "seed", "num_envs", "obs_keys", "action_bounds", "action_repeat", "init_from", "data.held_out"};

void check_unchanged(const std::vector<std::string_view>& fixed, const Config& before,
                     const Config& after, std::string_view advice) {
  const Json old_values = config_to_json(before);
  const Json new_values = config_to_json(after);
  for (const auto& [name, value] : new_values.items()) {
    if (!starts_with_any(name, fixed) || value == old_values[name]) continue;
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

/// `num_envs` may have grown to `least_envs`.
void check_resumable(Config before, const Config& after, int64_t least_envs) {
  if (!after.is_offline()) before.num_envs = std::max(before.num_envs, least_envs);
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

void tell(const TrainOptions& options, const std::function<std::string()>& text) {
  if (options.messages != nullptr) std::fputs(text().c_str(), options.messages);
}

/// Learners that were started by hand, or on unlike hosts, may not be in one run at all.
void check_agreement(const Setup& setup) {
  const Plan& plan = setup.plan;
  Json own = config_to_json(plan.config);
  own["the spaces"] = plan.spaces;
  own["whether there is a GPU"] = plan.gpu.has_value();
  own["the size of the data"] = setup.data_summary;
  const std::vector<uint8_t> bytes = Json::to_cbor(own);
  const Json leaders = Json::from_cbor(plan.team.from_leader({bytes.begin(), bytes.end()}));
  plan.team.each_does([&] {
    for (const auto& [name, value] : own.items()) {
      if (value == leaders.at(name)) continue;
      throw InputError("the learners differ in {}; for separate runs, give each num_learners=1",
                       name);
    }
  });
}

std::unique_ptr<Setup> set_up(const Config& config, const Path& scratch,
                              const TrainOptions& options) {
  if (config.learners() != options.team.size()) {
    throw InputError("num_learners is {}, but {} were started", config.learners(),
                     options.team.size());
  }
  std::unique_ptr<Setup> setup;
  options.team.each_does([&] {
    setup = std::make_unique<Setup>(config, options.team, scratch, options.interrupted);
    setup->plan.check_memory();
  });
  if (options.team.size() > 1) check_agreement(*setup);
  return setup;
}

}  // namespace

Session::Session(const Config& config, TrainOptions options)
    : options_(std::move(options)),
      setup_(set_up(config, options_.out.value_or("runs"), options_)) {
  const Team& team = options_.team;
  std::optional<Arrays> weights;
  team.each_does([&] { weights = initial_weights(plan(), options_.messages); });
  team.leader_does([&] { folder_ = RunFolder::create(options_.out, plan().config); });
  run_ = team.from_leader(folder_ ? folder_->path() : "");
  team.each_does([&] { RunFolder::config_file(run_); });  // All hosts must see the one folder.

  shelf_ = std::make_unique<Shelf>(run_);
  state_ = std::make_unique<TrainingState>(*setup_, run_, options_.interrupted);
  if (weights) state_->agent->load_weights(*weights);
  tell(options_, [&] { return briefing(*setup_, run_); });
  loop_ = std::make_unique<TrainingLoop>(*setup_, *state_, folder_, *shelf_, options_);
}

Session::Session(const Path& run, const Config& config, TrainOptions options)
    : options_(std::move(options)) {
  const Team& team = options_.team;
  team.leader_does([&] { folder_ = RunFolder::reopen(run); });
  run_ = team.from_leader(folder_ ? folder_->path() : "");
  setup_ = set_up(config, run_, options_);
  shelf_ = std::make_unique<Shelf>(run_);
  const Path resumed = restore();

  team.each_does([&] {
    if (!folder_) return;
    shelf_->go_on_from(resumed);
    folder_->write_config(plan().config);
  });
  tell(options_, [&] {
    const std::string from = resumed.empty() ? "the start" : resumed.filename().string();
    return briefing(*setup_, run_) + summary_line("resumes", "from " + from) +
           warning_lines(state_->feed->warnings());
  });
  loop_ = std::make_unique<TrainingLoop>(*setup_, *state_, folder_, *shelf_, options_);
}

Path Session::restore() {
  const auto start_afresh = [&] {
    state_ = nullptr;
    state_ = std::make_unique<TrainingState>(*setup_, run_, options_.interrupted);
  };
  if (shelf_->resumable().empty()) {  // It was killed before its first checkpoint.
    start_afresh();
    options_.team.each_does([&] {
      if (const auto weights = initial_weights(plan(), options_.messages))
        state_->agent->load_weights(*weights);
    });
    return {};
  }
  const auto open = [&](const Path& checkpoint) {
    const Manifest manifest(checkpoint);
    if (manifest.is_intact) {
      // Someone may have edited the file.
      check_resumable(manifest.config, plan().config, plan().config.num_envs);
      check_spaces(manifest.spaces, plan().spaces);
    }
    start_afresh();
    state_->restore(manifest);
  };
  return shelf_->open_newest(open, options_.messages);
}

TrainResult Session::finish() {
  TrainingLoop::Reason stop = loop_->begin(plan().stop);
  while (!stop) stop = loop_->iterate();
  return {.run_dir = run_, .counters = state_->counters, .stopped_by = *stop};
}

Config resumed_config(const Path& run, const std::vector<std::string>& assignments) {
  const Path file = RunFolder::config_file(run);
  Config config =
      load_config({.file = file, .assignments = assignments, .new_stop_replaces = true});
  anchor_paths(config);
  data::anchor_paths(config.data);
  check_resumable(load_config({.file = file}), config, config.learners());
  return config;
}

}  // namespace reverie
