#include "api/rllib_import.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/machine.h"
#include "base/yaml.h"
#include "checkpoint/manager.h"
#include "checkpoint/run_folder.h"
#include "config/config_io.h"
#include "data/codecs/cell.h"
#include "data/codecs/pickle.h"
#include "train/plan.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestArguments = 64 << 20;

/// The settings that are copied from a checkpoint. They mean the same in RLlib and in Reverie.
constexpr std::array kCarriedSettings = {"batch_size_B",
                                         "batch_length_T",
                                         "horizon_H",
                                         "gamma",
                                         "gae_lambda",
                                         "entropy_scale",
                                         "return_normalization_decay",
                                         "training_ratio",
                                         "train_actor",
                                         "train_critic",
                                         "normalize_actions",
                                         "symlog_obs",
                                         "world_model_lr",
                                         "actor_lr",
                                         "critic_lr",
                                         "world_model_grad_clip_by_global_norm",
                                         "actor_grad_clip_by_global_norm",
                                         "critic_grad_clip_by_global_norm"};

Path find_weights(const Path& checkpoint) {
  if (!fs::is_directory(checkpoint))
    throw InputError("there is no checkpoint folder '{}'", checkpoint.string());
  // Searches the deepest folder first, because each outer folder has a stub of the same name.
  for (const char* above :
       {"learner_group/learner/rl_module/default_policy", "learner/rl_module/default_policy",
        "rl_module/default_policy", "default_policy", ""}) {
    for (const char* name : {"module_state.pkl", "module_state.msgpack"}) {
      if (const Path file = checkpoint / above / name; fs::exists(file))
        return fs::canonical(file.parent_path()) / name;
    }
  }
  throw InputError(
      "'{}' has no rl_module/default_policy/module_state.pkl; give a folder that RLlib's "
      "save_to_path wrote",
      checkpoint.string());
}

Arrays read_weights(const Path& file) {
  const std::string bytes = read_file(file, static_cast<size_t>(memory_bytes() / 4));
  return within(file.string(), [&] {
    return translate_rllib_weights(file.extension() == ".pkl"
                                       ? data::unpickle_arrays(bytes)
                                       : data::cell_of(data::parse_msgpack(bytes)));
  });
}

/// Reads the settings from the pickled constructor arguments. A learner's arguments hold the
/// algorithm's whole config, and a module's hold only part of it.
Json read_settings(const Path& module) {
  for (const Path& folder : {module.parent_path().parent_path(), module}) {
    const Path file = folder / "class_and_ctor_args.pkl";
    if (!fs::exists(file)) continue;
    const Json settings = within(file.string(), [&] {
      return data::find_in_pickle(read_file(file, kLargestArguments),
                                  folder == module ? "model_size" : "training_ratio");
    });
    if (!settings.is_null()) return settings;
  }
  return Json::object();
}

/// Throws InputError if a setting that scales the networks' inputs or outputs comes from neither
/// the checkpoint nor the user.
void refuse_guesses(const Json& settings, const std::vector<std::string>& given,
                    const Spaces& spaces) {
  const auto need = [&](const std::string& name, std::string_view values) {
    if (settings.contains(name) || std::ranges::count(given, name) > 0) return;
    throw InputError("the checkpoint does not say which {} it was trained with; give it: {}", name,
                     values);
  };
  need("symlog_obs", "auto, unless it was changed");
  if (!std::ranges::all_of(std::views::values(spaces.action), &Field::is_discrete))
    need("normalize_actions", "true, unless it was changed");
  if (spaces.observation.begin()->second.dtype == DType::kUint8) {
    need("pixel_range",
         "[64,192] if its wrappers gave x/128 - 1, as for Atari; [0,255] for x/255 - 0.5, as for "
         "DeepMind Control; [-0.5,0.5] for the bytes as they are");
  }
}

std::string model_size_of(const Arrays& weights) {
  const int64_t units = weights.at("world_model.dynamics.initial_h").size();
  for (const std::string& name : model_size_names(2023)) {
    if (Config{.model_size = name}.sizes().recurrent_units == units) return name;
  }
  throw InputError("the checkpoint's GRU has {} units, which is none of RLlib's sizes", units);
}

/// Returns the settings that give our networks the same inputs as RLlib's networks had.
std::vector<std::string> assignments_for(const Json& settings, const Arrays& weights,
                                         const Spaces& spaces) {
  std::vector<std::string> assignments = {"model_size=" + model_size_of(weights)};
  for (const char* name : kCarriedSettings) {
    if (settings.contains(name))
      assignments.push_back(fmt::format("{}={}", name, inline_yaml(settings[name])));
  }
  if (const auto capacity = "/replay_buffer_config/capacity"_json_pointer;
      settings.contains(capacity)) {
    assignments.push_back("replay_buffer_config.capacity=" + inline_yaml(settings[capacity]));
  }
  if (!std::ranges::all_of(std::views::values(spaces.action), &Field::is_discrete))
    assignments.emplace_back("bound_dynamics_actions=false");

  const Field& observation = spaces.observation.begin()->second;
  // Our encoder sees (x − black) / (white − black) − 0.5, and RLlib's sees floats as they are.
  if (observation.is_image() && observation.dtype != DType::kUint8)
    assignments.emplace_back("pixel_range=[-0.5, 0.5]");
  return assignments;
}

Config config_for(const ImportOptions& options, std::vector<std::string> assignments) {
  assignments.insert(assignments.end(), options.assignments.begin(), options.assignments.end());
  Config config = load_config({.assignments = assignments, .env = options.env.name});
  if (!config.reads(trait::kDreamer) || config.init_from || config.recipe != 2023)
    throw InputError(
        "an imported run always uses RLlib's DreamerV3 and its weights; leave out algorithm, "
        "recipe and init_from");
  anchor_paths(config);
  config.given_env = options.env.given;
  config.find_action_mask = false;  // RLlib's networks have no input for one.
  return config;
}

}  // namespace

Path import_rllib(const Path& checkpoint, const ImportOptions& options) {
  const Path file = find_weights(checkpoint);
  Arrays weights = read_weights(file);
  const Json settings = read_settings(file.parent_path());

  const EnvDescription env = open_envs(config_for(options, {}))->description();
  refuse_guesses(settings, names_in(options.assignments), env.spaces);
  const Config config = config_for(options, assignments_for(settings, weights, env.spaces));
  if (config.pixel_range && config.symlog_obs == true) {
    throw InputError(
        "the checkpoint was trained with symlog_obs on images, which cannot be imported");
  }

  const Plan plan(config, env);
  const std::unique_ptr<Agent> agent = plan.make_agent();
  within(fmt::format("the checkpoint does not fit {}, with observation ({}) and action ({})",
                     config.env, describe(env.spaces.observation), describe(env.spaces.action)),
         [&] { agent->load_weights(weights); });

  Counters counters;
  Parts parts = {{"weights", std::move(weights)}, {"optimizer", agent->optimizer_state()}};
  counters.serialize(Archive::saving(parts["state"]).under("counters"));
  plan.check_storable();
  RunFolder folder = RunFolder::create(options.out, plan.task());
  CheckpointManager(folder.pinned(), folder.run_id())
      .save({.run = folder.origin(),
             .task = plan.task(),
             .spaces = plan.spaces,
             .layouts = plan.layouts,
             .counters = counters,
             .parts = parts});
  folder.note_checkpoint();
  return folder.path();
}

}  // namespace reverie
