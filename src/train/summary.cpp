#include "train/summary.h"

#include <algorithm>
#include <cmath>

#include "agents/registry.h"
#include "nn/runtime/compute.h"
#include "report/units.h"
#include "train/stop.h"

namespace reverie {
namespace {

/// Each of these functions returns a line or two of the summary, or "".
std::string pace_warning(const Plan& plan) {
  constexpr int64_t kTypicalSteps = 100'000;
  constexpr double kEfficiency = 0.6;  // An update's FLOP rate relative to a large matmul's.
  const Config& config = plan.config;
  const bool already_quick = config.sizes().dense_units <= 64 && config.training_ratio <= 128;
  if (already_quick || config.is_offline() || plan.gpu) return "";
  const int64_t steps = std::max(kTypicalSteps, config.stop.env_steps.value_or(0));
  const double updates = static_cast<double>(steps) * config.training_ratio /
                         static_cast<double>(config.batch_slots());
  const double hours = updates *
                       agent_kind(config).estimate_update(plan.spaces, plan.own).operations /
                       (kEfficiency * nn::measure_product_rate()) / 3600;
  if (hours < 1) return "";
  return fmt::format(
      "At these settings {} steps take about {:.1f} hours on this CPU.\n"
      "`--preset quick` learns small tasks in minutes.\n",
      format_count(steps), hours);
}

std::string disk_warning(const Plan& plan, const Path& run_folder) {
  std::error_code unknown;
  const auto room = static_cast<double>(std::filesystem::space(run_folder, unknown).available);
  const double needed = plan.replay_disk_bytes + plan.context_disk_bytes;
  if (needed <= room) return "";
  return fmt::format("A full replay buffer of {} will not fit in {} of disk; lower {}.\n",
                     format_bytes(needed), format_bytes(room),
                     plan.context_disk_bytes > plan.replay_disk_bytes
                         ? "replay_buffer_config.capacity or checkpoints_kept"
                         : "replay_buffer_config.capacity");
}

std::string device_warning(const Plan& plan) {
  if (plan.gpu && plan.gpu_bytes > plan.gpu->bytes) {
    return fmt::format(
        "The GPU has only {}; use a smaller batch, more learners or a smaller model.\n",
        format_bytes(plan.gpu->bytes));
  }
  if (plan.own.threads <= plan.group.cores_each()) return "";
  return "There are more threads than cores, which is slow; threads=null fits them to the "
         "machine.\n";
}

std::string stop_warning(const Plan& plan) {
  if (plan.stop.env_steps && *plan.stop.env_steps < plan.config.prefill()) {
    return fmt::format("The run stops inside its prefill of {} steps, so it will not train.\n",
                       format_count(plan.config.prefill()));
  }
  if (plan.config.stop.when_solved && !plan.stop.eval_return) {
    return fmt::format(
        "This environment has no known target return, so the run stops {}; "
        "stop.eval_return=NUMBER can end it sooner.\n",
        describe(plan.stop));
  }
  return "";
}

std::string hindsight_line(const Plan& plan) {
  if (!plan.goal_fault) return "";
  if (!plan.goal_fault->empty()) return summary_line("hindsight", "off, since " + *plan.goal_fault);
  return summary_line(
      "hindsight", fmt::format("up to {:.0f}% of replayed data is relabelled with achieved goals",
                               100 * plan.config.hindsight_share));
}

std::string copies_line(const Setup& setup) {
  const Config& config = setup.plan.config;
  std::string lines;
  if (setup.envs && setup.envs->description().is_batched)
    lines = summary_line("copies", format_count(config.num_envs) + ", in a batched simulator");
  if (!config.is_real_time()) return lines;
  const double rate = config.control_rate.value_or(0);
  return lines + summary_line("real time", std::isinf(rate)
                                               ? "the environment sets the pace"
                                               : fmt::format("{} actions a second", rate));
}

std::string device_lines(const Plan& plan) {
  const Config& config = plan.config;
  const int64_t threads = plan.own.threads.value_or(1);
  std::string device =
      fmt::format("cpu, {} thread{}, {} kernels", threads, threads == 1 ? "" : "s", config.kernels);
  if (plan.gpu) {
    device = fmt::format("cuda:{} ({}), about {}, {} kernels, {} graphs", plan.gpu->index,
                         plan.gpu->name, format_bytes(plan.gpu_bytes), config.kernels,
                         config.cuda_graphs ? "with" : "without");
  }
  if (config.precision != "float32") device += ", " + config.precision;
  if (plan.group.size() == 1) return summary_line("device", device);
  const int64_t own_rows = plan.own.batch().rows;
  const std::string share =
      config.batch().draw != Draw::kSteps
          ? fmt::format("{} of the {} sequences", own_rows, config.batch().rows)
          : fmt::format("{} steps", own_rows);
  return summary_line("device", device) +
         summary_line("learners",
                      fmt::format("{} in total, {} on this machine; each learns from {}",
                                  plan.group.size(), plan.group.on_this_host(), share));
}

std::string model_lines(const Plan& plan) {
  const Config& config = plan.config;
  const ParameterCounts& counts = plan.parameters;
  const std::string parts =
      fmt::format(" (world model {}, actor {}, critic {}{})", format_count(counts.world_model),
                  format_count(counts.actor), format_count(counts.critic),
                  config.use_curiosity ? ", ensemble " + format_count(counts.ensemble) : "");
  return summary_line("model", agent_kind(config).describe(config)) +
         summary_line("parameters",
                      format_count(counts.total()) + (counts.world_model > 0 ? parts : ""));
}

}  // namespace

std::string summary_line(std::string_view label, const std::string& value) {
  return fmt::format("{:<13}{}\n", label, value);
}

std::string warning_lines(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) text += summary_line("warning", warning);
  return text;
}

std::string summary(const std::string& name, const EnvDescription& env) {
  std::string text = name.empty() ? "" : summary_line("environment", name);
  text += summary_line("observation", describe(env.spaces.observation));
  for (const auto& [key, reading] : env.readings) {
    text += summary_line("", fmt::format("{}: {}", key, reading));
  }
  return text + summary_line("action", describe(env.spaces.action));
}

std::string summary(const Plan& plan) {
  const Config& config = plan.config;
  std::string text = summary(config.env, {.spaces = plan.spaces, .readings = plan.readings});
  std::string memory = "about " + format_bytes(plan.peak_bytes()) + " at the peak";
  if (!config.is_offline()) {
    memory += fmt::format(", including {} for the replay buffer, which takes {} of disk",
                          format_bytes(plan.replay_bytes),
                          format_bytes(plan.replay_disk_bytes + plan.context_disk_bytes));
  }
  return text + hindsight_line(plan) + model_lines(plan) + summary_line("memory", memory) +
         device_lines(plan);
}

std::string startup_summary(const Setup& setup, const Path& run_folder) {
  const Plan& plan = setup.plan;
  return summary(plan) + copies_line(setup) +
         (setup.dataset ? summary_line("data", setup.data_summary) : "") +
         summary_line("stops", describe(plan.stop)) +
         summary_line("run folder", run_folder.string()) + pace_warning(plan) +
         disk_warning(plan, run_folder) + device_warning(plan) + stop_warning(plan) +
         warning_lines(setup.warnings);
}

}  // namespace reverie
