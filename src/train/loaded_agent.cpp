#include "train/loaded_agent.h"

#include <fmt/ranges.h>

#include "base/errors.h"
#include "checkpoint/manager.h"
#include "checkpoint/stored_run.h"
#include "config/config_io.h"
#include "config/env_names.h"
#include "config/settings.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

/// Returns the config for running a checkpoint. If the task is unchanged, the environment,
/// interpreter and data paths come from `newest`, which has their latest locations.
Config config_for(const Manifest& manifest, const Manifest& newest, const PlaySettings& settings) {
  const Manifest& guide = task_change(manifest.task(), newest.task()) ? manifest : newest;
  Config config = manifest.config;
  config.env = guide.config.env;
  config.python = guide.config.python;
  config.data.paths = guide.config.data.paths;
  return for_playing(for_this_machine(admitted(config, guide.origin, guide.folder)), settings);
}

Checkpoint open_alone(const Path& folder, const PlaySettings& settings) {
  const Manifest manifest(fs::canonical(folder));
  return {manifest, config_for(manifest, manifest, settings)};
}

}  // namespace

Checkpoint::Checkpoint(Manifest stored, const Config& config)
    : manifest(std::move(stored)),
      plan(config, {.spaces = manifest.spaces, .layouts = manifest.layouts}) {
  manifest.check_holds(plan.parameters.total());
  agent = plan.make_agent();
  manifest.load_weights(*agent);
}

Config for_playing(Config config, const PlaySettings& settings) {
  const std::vector<std::string>& assignments = settings.assignments;
  const Json playable = values_with(trait::kPlayable, config);
  for (const std::string& name : names_in(assignments)) {
    if (playable.contains(name)) continue;
    std::vector<std::string> names;
    for (const auto& entry : playable.items()) names.push_back(entry.key());
    throw InputError("{} cannot be changed for a trained agent; these settings can: {}", name,
                     fmt::join(names, ", "));
  }
  config = for_evaluation(std::move(config));
  if (settings.env) {
    if (!config.env_is_given() && !is_same_env(config.env, *settings.env)) {
      config.env_config.clear();
      config.autoreset_mode = "auto";
    }
    config.env = *settings.env;
    config.env_refusal.clear();
  }
  if (!assignments.empty()) config = with_changes(config, assignments);
  anchor_paths(config);
  return config;
}

Checkpoint open_checkpoint(const Path& run, const std::string& which, std::FILE* messages,
                           const PlaySettings& settings) {
  if (!fs::is_directory(run)) throw InputError("there is no run folder '{}'", run.string());
  if (which != "latest" && which != "best") {
    for (const Path& folder : {run / kCheckpointsFolder / which, Path(which)}) {
      if (is_checkpoint(folder)) return open_alone(folder, settings);
    }
    throw InputError("--checkpoint: got '{}'; expected latest, best or a checkpoint's folder",
                     which);
  }
  if (is_checkpoint(run) && has_checkpoint_parts(run)) return open_alone(run, settings);

  const CheckpointManager checkpoints(fs::canonical(run), recorded_id(run));
  std::optional<Checkpoint> opened;
  checkpoints.open(
      which == "best" ? CheckpointManager::Choice::kBest : CheckpointManager::Choice::kLatest,
      [&](const Manifest& manifest) {
        opened.emplace(manifest, config_for(manifest, *checkpoints.newest(), settings));
      },
      messages);
  return std::move(*opened);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace reverie
