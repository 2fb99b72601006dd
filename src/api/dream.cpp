#include "api/dream.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "api/evaluate.h"
#include "api/sample.h"
#include "base/errors.h"
#include "base/machine.h"
#include "base/rows.h"
#include "base/safetensors.h"
#include "checkpoint/trust.h"
#include "config/setting.h"
#include "report/image_files.h"
#include "report/page.h"
#include "report/units.h"
#include "train/collector.h"

namespace reverie {
namespace {

constexpr int kTries = 32;

struct DreamFormat {
  std::string_view extension;
  std::string (*encode)(const Comparison&);
  bool needs_images = false;
};

constexpr auto kFormats = std::to_array<DreamFormat>({
    {".gif", [](const Comparison& c) { return encode_gif(c.frames()); }, true},
    {".png", [](const Comparison& c) { return encode_png(c.sheet()); }, true},
    {".svg", [](const Comparison& c) { return c.svg(); }},
    {".html", [](const Comparison& c) { return html_page("A dream", c.html()); }},
});

const DreamFormat* format_of(const Path& file) {
  return std::ranges::find(kFormats, lowercase(file.extension().string()), &DreamFormat::extension);
}

/// Returns how many steps of a one-sequence batch lie from step `from` to the end of its episode.
int64_t unbroken_steps(const Batch& row, int64_t from) {
  const auto later = row.first.values<bool>().subspan(from + 1);
  return 1 + std::ranges::find(later, true) - later.begin();
}

Replay played_replay(const Checkpoint& checkpoint, const EnvChoice& env, int64_t steps,
                     uint64_t seed) {
  const Config own =
      distrusted(checkpoint.plan.config,
                 "a dream does not start automatically, and the replay buffer is missing");
  EvalEnvs eval(checkpoint, own, env, {.size = 1});
  eval.config.seed = static_cast<int64_t>(seed);
  const int64_t rows = eval.envs->size();
  Collector collector(eval.config, *eval.envs, Replay(checkpoint.plan.spaces, rows, steps * rows));
  const auto policy =
      checkpoint.agent->policy({.rows = rows, .mode = eval.config.training_mode(), .seed = seed});
  while (collector.env_steps() < steps * rows) collector.step(*policy);
  return std::move(collector.replay());
}

/// Samples several sequences, and returns the one that stays longest in one episode from step
/// `first`. Ties go to the sequence that stays longest in one episode from step 0.
Batch draw_row(const Checkpoint& checkpoint, const EnvChoice& env, int64_t steps, int64_t first,
               uint64_t seed) {
  std::optional<Replay> replay = stored_experience(checkpoint);
  if (!replay) replay = played_replay(checkpoint, env, 4 * steps, seed);
  Rng rng(derive(seed, Purpose::kReplay));
  const auto rank = [&](const Batch& row) {
    return std::pair(unbroken_steps(row, first), unbroken_steps(row, 0));
  };
  Batch best = replay->sample(steps, 1, rng);
  for (int i = 1; i < kTries && unbroken_steps(best, 0) < steps; ++i) {
    Batch row = replay->sample(steps, 1, rng);
    if (rank(row) > rank(best)) best = std::move(row);
  }
  return best;
}

void check_can_dream(const Plan& plan, int64_t rows, const DreamOptions& options) {
  if (!plan.config.about().has_world_model)
    throw InputError("a cloned policy has no world model to dream with");
  // A decoder's hidden feature maps are several times as large as its output.
  const double step_bytes = 8.0 * static_cast<double>(plan.config.sizes().feature_width()) +
                            100.0 * static_cast<double>(byte_size(plan.spaces.observation));
  const double bytes = step_bytes * static_cast<double>(rows * (options.burn_in + options.horizon));
  if (bytes <= memory_bytes()) return;
  throw InputError(
      "this dream needs about {} of memory; make it shorter, or give it fewer sequences",
      format_bytes(bytes));
}

}  // namespace

Dream dream(const Checkpoint& checkpoint, const DreamOptions& options, const EnvChoice& env) {
  check_can_dream(checkpoint.plan, 1, options);
  const int64_t first = std::max<int64_t>(options.burn_in - 1, 0);
  const Batch row = draw_row(checkpoint, env, options.burn_in + options.horizon, first,
                             derive(options.seed, Purpose::kEvaluation));
  Dream dreamed{.outputs = checkpoint.agent->dream(row, options)};
  // With no burn-in, entry 0 is the initial state, which precedes the sequence's first step.
  const Arrays aligned =
      slice_rows(dreamed.outputs, options.burn_in == 0 ? 1 : 0, options.horizon + 1);
  dreamed.comparison = compare(checkpoint.plan.spaces, row, aligned,
                               {.first = first, .count = unbroken_steps(row, first)});
  return dreamed;
}

Arrays dream(const Checkpoint& checkpoint, const Batch& batch, const DreamOptions& options) {
  check_can_dream(checkpoint.plan, batch.rows, options);
  return checkpoint.agent->dream(batch, options);
}

DreamActions dream_actions_named(const std::string& argument, const std::string& name) {
  const std::vector<std::string> modes = {"actor", "replayed", "random"};  // As DreamActions.
  std::string mode;
  kind::choice(mode, modes).assign(argument, name);
  return static_cast<DreamActions>(std::ranges::find(modes, mode) - modes.begin());
}

void check_dream_file(const Path& file) {
  if (file.extension() == ".safetensors" || format_of(file) != kFormats.end()) return;
  throw InputError("--out: got '{}'; expected a .gif, .png, .svg, .html or .safetensors file",
                   file.string());
}

void write_dream(const Path& file, const Dream& dream) {
  if (file.extension() == ".safetensors") return write_safetensors(file, dream.outputs);
  if (format_of(file)->needs_images && !dream.comparison.has_images())
    throw InputError("--out: the dream has no image; give an .svg or .html file for plots");
  write_file(file, format_of(file)->encode(dream.comparison));
}

}  // namespace reverie
