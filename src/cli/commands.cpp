#include "cli/commands.h"

#include <fmt/ranges.h>

#include "api/bench.h"
#include "api/check_env.h"
#include "api/dream.h"
#include "api/evaluate.h"
#include "api/hand_over.h"
#include "api/launch.h"
#include "api/report.h"
#include "base/errors.h"
#include "base/yaml.h"
#include "config/config_io.h"
#include "config/presets.h"
#include "config/settings.h"
#include "distributed/launch.h"
#include "report/page.h"
#include "report/units.h"
#include "train/loaded_agent.h"
#include "train/run.h"
#include "train/summary.h"

namespace reverie::cli {
namespace {

Result result_of(const TrainResult& result) {
  const auto& [run_dir, counters, stopped_by] = result;
  const std::string steps =
      counters.env_steps == 0 ? "" : format_count(counters.env_steps) + " steps, ";
  std::string text = fmt::format("Stopped by {} after {}{} updates and {}.\n", stopped_by, steps,
                                 format_count(counters.updates), format_duration(counters.seconds));
  if (counters.held_out_loss) {
    text += fmt::format("The last held-out loss was {:.4g}.\n", *counters.held_out_loss);
  }
  if (counters.eval_return) {
    text += fmt::format("The last evaluation's return was {:.4g}.\n", *counters.eval_return);
  }
  return {.json = {{"run_dir", run_dir.string()},
                   {"env_steps", counters.env_steps},
                   {"updates", counters.updates},
                   {"seconds", counters.seconds},
                   {"eval_return", or_null(counters.eval_return)},
                   {"held_out_loss", or_null(counters.held_out_loss)},
                   {"stopped_by", stopped_by}},
          .text = text + fmt::format("The run is in {}\n", run_dir.string()),
          .exit_status = signal_status()};
}

TrainOptions options_for(const LearnerGroup& group, const Arguments& arguments) {
  return {.out = arguments.out,
          .group = group,
          .messages = group.is_main() ? stderr : nullptr,
          .interrupted = catch_signals()};
}

}  // namespace

Plan plan_of(const Arguments& arguments, Config config, const LearnerGroup& group) {
  if (!config.data.paths.empty() && !arguments.observation && !arguments.action) {
    return Setup(config, group, std::filesystem::temp_directory_path(), [] { return false; }).plan;
  }
  if (!config.env.empty() && !arguments.observation && !arguments.action) {
    return {config, open_envs(config)->description(), group};
  }
  if (!std::ranges::all_of(arguments.words, is_assignment) || !arguments.observation ||
      !arguments.action) {
    throw InputError("give either an environment, or both --obs and --actions");
  }
  config.env.clear();  // A preset may have named one.
  return {config, {.spaces = parse_spaces(*arguments.observation, *arguments.action)}, group};
}

Result train(const Arguments& arguments) {
  if (arguments.seeds) return train_seeds(arguments);
  end_with_other_seeds();
  const Config config = launched_config_of(arguments);
  return with_learners(arguments.command_line, config.learners(), [&](const LearnerGroup& group) {
    return result_of(TrainingRun(config, options_for(group, arguments)).finish());
  });
}

Result resume(const Arguments& arguments) {
  std::vector<std::string> words = arguments.words;
  // mpiexec's process count overrides the run's num_learners. An explicit setting overrides both.
  if (launched_processes() > 1 && StoredRun(arguments.run).config.num_learners != 1) {
    words.insert(words.begin(), fmt::format("num_learners={}", launched_processes()));
  }
  if (arguments.env) words.push_back(assignment("env", *arguments.env));
  Resumption resumption(arguments.run, words, arguments.same_task);
  if (resumption.config.env_is_given()) resumption.config.given_env = handed_over_env();
  return with_learners(
      arguments.command_line, resumption.config.learners(), [&](const LearnerGroup& group) {
        return result_of(TrainingRun(resumption, options_for(group, arguments)).finish());
      });
}

Result report(const Arguments& arguments) {
  const std::vector<Path> runs(arguments.words.begin(), arguments.words.end());
  const std::string page = reverie::report(runs, stderr);
  const Path file =
      arguments.out.value_or(runs.size() == 1 ? runs[0] / "report.html" : "report.html");
  check_output("--out", file, ".html");
  if (!arguments.out && is_taken(file) && !is_report_page(file))
    throw InputError("{} exists and is not a report of Reverie's; choose another file with --out",
                     file.string());
  write_file(file, page);
  return {.json = {{"file", absolute(file).string()}},
          .text = fmt::format("The report is in {}\n", file.string())};
}

Result eval(const Arguments& arguments) {
  if (arguments.video) check_output("--video", *arguments.video, ".gif");
  const Checkpoint checkpoint = player_of(arguments);
  const Evaluation result = evaluate(checkpoint, {.mode = arguments.mode,
                                                  .episodes = arguments.episodes,
                                                  .seed = static_cast<uint64_t>(arguments.seed),
                                                  .video = arguments.video});
  const auto range = [](const std::vector<double>& values) {
    return fmt::format("from {:.5g} to {:.5g}", std::ranges::min(values), std::ranges::max(values));
  };
  std::string text =
      summary_line("checkpoint", checkpoint.manifest.folder.filename()) +
      summary_line("episodes", format_count(arguments.episodes)) +
      summary_line("mean return",
                   fmt::format("{}, {}", reverie::describe(estimate_mean(result.returns())),
                               range(result.returns()))) +
      summary_line("mean length", fmt::format("{:.5g}, {}", estimate_mean(result.lengths()).mean,
                                              range(result.lengths())));
  if (const auto success = result.success_rate())
    text += summary_line("success", reverie::describe(*success));
  return {.json = evaluation_json(result), .text = text};
}

Result dream(const Arguments& arguments) {
  DreamOptions options = arguments.dream;
  options.seed = arguments.seed;
  if (arguments.out) {
    check_dream_file(*arguments.out);
    check_output("--out", *arguments.out);
    // Imagined steps are comparable with the real ones only if they take the same actions.
    if (!arguments.out->ends_with(".safetensors")) options.actions = DreamActions::kReplayed;
  }
  if (arguments.dream_actions)
    options.actions = dream_actions_named("--actions", *arguments.dream_actions);
  const Dream dreamed = reverie::dream(
      open_checkpoint(arguments.run, arguments.checkpoint.value_or("latest"), stderr), options,
      {arguments.env});
  if (arguments.out) write_dream(*arguments.out, dreamed);

  Result result;
  for (const auto& [name, array] : dreamed.outputs) {
    result.json["shapes"][name] = array.shape();
    result.text += fmt::format("{:<35} {:<9}{}\n", name, name_of(array.dtype()), array.shape());
  }
  return result;
}

Result describe(const Arguments& arguments) {
  const Config config = config_of(arguments);
  const Plan plan = plan_of(arguments, config, LearnerGroup::imagined(config.learners()));
  Json parameters = {{"world_model", plan.parameters.world_model},
                     {"actor", plan.parameters.actor},
                     {"critic", plan.parameters.critic}};
  if (config.use_curiosity) parameters["ensemble"] = plan.parameters.ensemble;
  return {.json = {{"spaces", plan.spaces},
                   {"parameters", parameters},
                   {"memory_mb",
                    {{"training", std::ceil((plan.training_bytes + plan.data_bytes) / 1e6)},
                     {"replay", std::ceil(plan.replay_bytes / 1e6)},
                     {"peak", std::ceil(plan.peak_bytes() / 1e6)}}}},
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
  result.text += fmt::format("\n{} random steps, at {:.0f} a second, ended {} episodes.\n",
                             format_count(check.steps), check.steps_per_second, check.episodes);
  for (const auto& [key, range] : check.ranges) {
    result.text += fmt::format("  {:<30} from {:.4g} to {:.4g}\n", key, range.first, range.second);
  }
  for (const auto& [name, mean] : check.scores) {
    result.text += fmt::format("  {:<30} {:.4g}\n", name, mean);
  }
  if (check.episodes == 0) {
    result.text += "No episode ended. If the task has no time limit, set max_episode_steps.\n";
  }
  if (check.ranges.at("(reward)") == std::pair(0.0, 0.0)) {
    result.text +=
        "Every reward was 0. An agent cannot learn until it finds a reward, so consider rewarding "
        "progress, or set use_curiosity=true.\n";
  } else if (check.rewards_only_at_ends) {
    result.text +=
        "Each episode gave all its reward in its last step. An agent learns much sooner if every "
        "step gives the reward that it earned.\n";
  }
  return result;
}

Result bench(const Arguments& arguments) {
  const Config config = launched_config_of(arguments);
  return with_learners(
      arguments.command_line, config.learners(), [&](const LearnerGroup& group) -> Result {
        const Plan plan = plan_of(arguments, config, group);
        plan.check_memory();
        if (group.is_main()) std::fputs(summary(plan).c_str(), stderr);
        const Timing timing = time_updates(plan, arguments.updates);
        Result result{.json = {{"seconds_per_update", timing.seconds_per_update},
                               {"seconds_per_act", timing.seconds_per_act},
                               {"peak_rss_mb", timing.peak_bytes / 1e6},
                               {"product_gflops", timing.product_rate / 1e9},
                               {"threads", plan.config.threads.value_or(1)}},
                      .text = fmt::format("An update takes {:.4g} s and acting {:.3g} ms (medians "
                                          "of {}); memory peaked at {}.\n",
                                          timing.seconds_per_update, 1e3 * timing.seconds_per_act,
                                          arguments.updates, format_bytes(timing.peak_bytes))};
        if (const auto share = timing.serial_share) {
          result.json["serial_share"] = *share;
          result.text += fmt::format("{:.0f}% of the work is serial.\n", 100 * *share);
        }
        if (const auto& gpu = timing.gpu) {
          result.json["peak_gpu_mb"] = gpu->peak_bytes / 1e6;
          result.json["graph_nodes"] = gpu->graph_nodes;
          result.text += fmt::format("GPU memory peaked at {}, and the CUDA graph has {} nodes.\n",
                                     format_bytes(gpu->peak_bytes), gpu->graph_nodes);
        }
        return result;
      });
}

Result config(const Arguments& arguments) {
  Config chosen = config_of(arguments);
  if (!chosen.changes_for_images.empty() && !chosen.env.empty())
    chosen = for_observation(chosen, open_envs(chosen)->description().spaces.observation);
  const Json defaults = config_to_json(chosen.defaults());
  Result result{.text = config_to_yaml(chosen, /*with_help=*/true)};
  if (!chosen.changes_for_images.empty())
    result.text += fmt::format("\n# On a task with images, the preset also sets:\n#   {}\n",
                               fmt::join(chosen.changes_for_images, "\n#   "));
  for (const auto& [name, binding, traits, help] : settings_of(chosen)) {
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
    result.text += fmt::format("{:<16} {}\n", name, preset.description());
  }
  result.text += "\n`reverie config --preset NAME` shows a preset's settings.\n";
  return result;
}

}  // namespace reverie::cli
