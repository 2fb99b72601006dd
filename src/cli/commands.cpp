#include "cli/commands.h"

#include <fmt/ranges.h>

#include <csignal>

#include "core/config_io.h"
#include "core/errors.h"
#include "core/presets.h"
#include "core/safetensors.h"
#include "core/settings.h"
#include "core/yaml.h"
#include "report/units.h"
#include "run/bench.h"
#include "run/briefing.h"
#include "run/check_env.h"
#include "run/inspect.h"
#include "run/run_folder.h"
#include "run/train.h"

namespace reverie::cli {
namespace {

volatile std::sig_atomic_t received_signal = 0;

bool is_assignment(const std::string& word) { return word.find('=') != std::string::npos; }

Config config_of(const Arguments& arguments) {
  ConfigLayers layers{.presets = arguments.presets, .file = arguments.config_file};
  std::optional<std::string> env;
  for (const std::string& word : arguments.words) {
    if (!env && !is_assignment(word)) {
      env = word;
    } else {
      layers.assignments.push_back(word);
    }
  }
  Config config = load_config(layers);
  config.env = env.value_or(config.env);
  anchor_paths(config);
  return config;
}

Plan plan_of(const Arguments& arguments) {
  Config config = config_of(arguments);
  if (!config.env.empty() && !arguments.observation && !arguments.action) {
    return {config, open_envs(config)->description()};
  }
  if (!std::ranges::all_of(arguments.words, is_assignment) || !arguments.observation ||
      !arguments.action) {
    throw InputError("give either an environment, or both --obs and --actions");
  }
  config.env.clear();  // A preset may have named one.
  return {config, {.spaces = Spaces::parse(*arguments.observation, *arguments.action)}};
}

Checkpoint checkpoint_of(const Arguments& arguments) {
  return load_checkpoint(RunFolder::find_checkpoint(arguments.run, arguments.checkpoint));
}

void check_dream_file(const Path& file) {
  if (file.extension() != ".safetensors") {
    throw InputError(
        "--out: got '{}'; expected a .safetensors file, since pictures of dreams are "
        "not available yet",
        file.string());
  }
  if (const Path folder = absolute(file).parent_path(); !is_directory(folder)) {
    throw InputError("--out: there is no folder '{}'", folder.string());
  }
  if (is_directory(file) || is_checkpoint(absolute(file).parent_path())) {
    throw InputError("--out: '{}' is a folder, or lies in a checkpoint", file.string());
  }
}

void catch_signals() {
  const auto note = [](int number) { received_signal = number; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe costs the progress lines, not the run.
}

}  // namespace

Result train(const Arguments& arguments) try {
  const Config config = config_of(arguments);
  catch_signals();
  const auto interrupted = [] { return received_signal != 0; };
  const auto [run_dir, counters, stopped_by] = reverie::train(
      config, {.out = arguments.out, .messages = stderr, .interrupted = interrupted});

  std::string text = fmt::format("Stopped by {} after {} steps, {} updates and {}.\n", stopped_by,
                                 format_count(counters.env_steps), format_count(counters.updates),
                                 format_duration(counters.seconds));
  if (counters.eval_return) {
    text += fmt::format("The last evaluation's return was {:.4g}.\n", *counters.eval_return);
  }
  return {.json = {{"run_dir", run_dir.string()},
                   {"env_steps", counters.env_steps},
                   {"updates", counters.updates},
                   {"seconds", counters.seconds},
                   {"eval_return", counters.eval_return ? Json(*counters.eval_return) : Json()},
                   {"stopped_by", stopped_by}},
          .text = text + fmt::format("The run is in {}\n", run_dir.string()),
          .exit_status = received_signal == 0 ? 0 : 128 + received_signal};
} catch (const Cancelled&) {  // While the environments were starting.
  return {.json = {{"stopped_by", "signal"}}, .exit_status = 128 + received_signal};
}

Result eval(const Arguments& arguments) {
  const Evaluation result =
      evaluate(checkpoint_of(arguments), arguments.env, arguments.episodes, arguments.seed);
  return {.json = {{"episodes", arguments.episodes},
                   {"mean_return", result.mean()},
                   {"std_return", result.deviation()},
                   {"returns", result.returns()},
                   {"info", mean_info(result.episodes)}},
          .text = fmt::format(
              "Mean return {:.4g} over {} episodes (deviation {:.3g}, from {:.4g} to {:.4g}).\n",
              result.mean(), arguments.episodes, result.deviation(),
              std::ranges::min(result.returns()), std::ranges::max(result.returns()))};
}

Result dream(const Arguments& arguments) {
  if (arguments.out) check_dream_file(*arguments.out);
  DreamOptions options = arguments.dream;
  options.seed = arguments.seed;
  const Arrays outputs = reverie::dream(checkpoint_of(arguments), options);
  if (arguments.out) write_safetensors(*arguments.out, outputs);

  Result result;
  for (const auto& [name, array] : outputs) {
    result.json["shapes"][name] = array.shape();
    result.text += fmt::format("{:<35} {:<9}{}\n", name, name_of(array.dtype()), array.shape());
  }
  return result;
}

Result describe(const Arguments& arguments) {
  const Plan plan = plan_of(arguments);
  return {.json = {{"spaces", plan.spaces},
                   {"parameters",
                    {{"world_model", plan.parameters.world_model},
                     {"actor", plan.parameters.actor},
                     {"critic", plan.parameters.critic}}},
                   {"memory_mb",
                    {{"training", std::ceil(plan.training_bytes / 1e6)},
                     {"replay", std::ceil(plan.replay_bytes / 1e6)}}}},
          .text = summary(plan)};
}

Result check_env(const Arguments& arguments) {
  const Config config = config_of(arguments);
  const EnvCheck check = reverie::check_env(config, arguments.steps);
  Result result{.json = {{"spaces", check.env.spaces},
                         {"readings", check.env.readings},
                         {"ranges", check.ranges},
                         {"steps", check.steps},
                         {"episodes", check.episodes},
                         {"steps_per_second", check.steps_per_second},
                         {"scores", check.scores}},
                .text = summary(config.env, check.env)};
  result.text +=
      fmt::format("\n{} random steps, at {:.0f} a second, ended {} episodes.{}\n",
                  format_count(check.steps), check.steps_per_second, check.episodes,
                  check.episodes == 0 ? " If they never end, set max_episode_steps." : "");
  for (const auto& [key, range] : check.ranges) {
    result.text += fmt::format("  {:<30} from {:.4g} to {:.4g}\n", key, range.first, range.second);
  }
  for (const auto& [name, mean] : check.scores) {
    result.text += fmt::format("  {:<30} {:.4g}\n", name, mean);
  }
  return result;
}

Result bench(const Arguments& arguments) {
  const Plan plan = plan_of(arguments);
  plan.check_memory();
  std::fputs(summary(plan).c_str(), stderr);
  const Timing timing = time_updates(plan, arguments.updates);
  return {.json = {{"seconds_per_update", timing.seconds_per_update},
                   {"peak_rss_mb", timing.peak_bytes / 1e6},
                   {"threads", plan.config.threads.value_or(1)}},
          .text = fmt::format("An update takes {:.4g} s (the median of {}); memory peaked at {}.\n",
                              timing.seconds_per_update, arguments.updates,
                              format_bytes(timing.peak_bytes))};
}

Result config(const Arguments& arguments) {
  Config chosen = config_of(arguments);
  const Json defaults = config_to_json({});
  Result result{.text = config_to_yaml(chosen, /*with_help=*/true)};
  for (const auto& [name, binding, help] : settings_of(chosen)) {
    result.json[name] = {{"value", binding.get()}, {"default", defaults[name]}, {"help", help}};
  }
  return result;
}

Result presets(const Arguments& /*arguments*/) {
  Result result;
  for (const Preset& preset : reverie::presets()) {
    const std::string name(preset.name);
    result.json[name] = {{"description", preset.description()},
                         {"settings", parse_yaml(std::string(preset.yaml), name)}};
    result.text += fmt::format("{:<16}{}\n", name, preset.description());
  }
  result.text += "\n`reverie config --preset NAME` shows what one sets.\n";
  return result;
}

}  // namespace reverie::cli
