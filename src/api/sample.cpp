#include "api/sample.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/errors.h"
#include "base/machine.h"
#include "base/rows.h"
#include "checkpoint/manager.h"
#include "checkpoint/stored_run.h"
#include "data/dataset.h"
#include "report/units.h"

namespace reverie {
namespace {

/// Returns the replay buffer of the run's newest checkpoint on the same task, if it is still
/// intact.
std::optional<Replay> saved_replay(const Checkpoint& checkpoint) try {
  const Path run = checkpoint.manifest.folder.parent_path().parent_path();
  Arrays state;
  const auto read = [&](const Manifest& manifest) {
    if (task_change(manifest.task(), checkpoint.manifest.task())) throw InputError("another task");
    state = manifest.read("state");
  };
  CheckpointManager(run, checkpoint.manifest.origin.run_id)
      .open(CheckpointManager::Choice::kResumable, read, nullptr);
  const Config& config = checkpoint.plan.config;
  Replay replay(checkpoint.plan.spaces, config.num_envs, config.replay_capacity,
                {.folder = run / kReplayFolder, .memory_bytes = 0});
  replay.serialize(Archive::restoring(state).under("feed").under("replay"));
  return replay.steps() > 0 ? std::optional(std::move(replay)) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

/// Loads the run's data as a replay buffer. The spaces come from the manifest, so that no
/// environment has to be started.
Replay recorded_replay(const Checkpoint& checkpoint) {
  const Manifest& manifest = checkpoint.manifest;
  const Config& config = checkpoint.plan.config;
  const Path scratch = std::filesystem::temp_directory_path();
  data::RecordingOptions options{.scratch = scratch};
  if (!config.env.empty()) {
    const std::optional<int64_t> limit = manifest.found.time_limit;
    options.env = {.spaces = manifest.spaces,
                   .layouts = manifest.layouts,
                   .time_limit = limit ? limit : config.max_episode_steps};
  }
  const data::Dataset dataset(data::RawDataset(config, options), config, scratch);
  if (dataset.spaces != manifest.spaces ||
      dataset.checksum != manifest.found.data.value_or(dataset.checksum))
    throw InputError("the run's data has changed");
  return {dataset.spaces, 0, 0, {.demonstrations = dataset.training.stream}};
}

struct Column {
  Array* values;
  Field field;
  bool is_needed = false;
};

std::map<std::string, Column> columns_of(Batch& batch, const Spaces& spaces) {
  std::map<std::string, Column> columns = {
      {"reward", {&batch.reward, {}}},
      {"is_first", {&batch.first, {.dtype = DType::kBool}}},
      {"is_terminal", {&batch.terminal, {.dtype = DType::kBool}}}};
  for (const auto& [key, field] : spaces.observation)
    columns[name_under(kObservation, key)] = {&batch.observation.at(key), field, true};
  for (const auto& [key, field] : spaces.action)
    columns[name_under(kAction, key)] = {&batch.action.at(key), field, true};
  return columns;
}

Batch empty_batch(const Spaces& spaces, int64_t steps, int64_t rows) {
  const double bytes = static_cast<double>(steps) * static_cast<double>(rows) *
                       static_cast<double>(Stream::slot_bytes(spaces));
  if (steps < 1 || rows < 1 || bytes > memory_bytes() / 4) {
    throw InputError("a batch of {} steps and {} sequences is empty, or larger than {}", steps,
                     rows, format_bytes(memory_bytes() / 4));
  }
  return {spaces, steps, rows};
}

}  // namespace

std::optional<Replay> stored_experience(const Checkpoint& checkpoint) {
  return checkpoint.plan.config.is_offline() ? recorded_replay(checkpoint)
                                             : saved_replay(checkpoint);
}

Arrays sample(const Replay& replay, const Spaces& spaces, int64_t steps, int64_t rows,
              uint64_t seed) {
  Batch batch = empty_batch(spaces, steps, rows);
  Rng rng(derive(seed, Purpose::kReplay));
  batch = replay.sample(steps, rows, rng);
  Arrays arrays;
  for (const auto& [name, column] : columns_of(batch, spaces)) {
    (arrays[name] = std::move(*column.values))
        .reshape(stacked(steps, stacked(rows, column.field.shape)));
  }
  return arrays;
}

Batch batch_of(const Arrays& arrays, const Spaces& spaces) {
  const Shape lead = arrays.empty() ? Shape() : arrays.begin()->second.shape();
  if (lead.size() < 2) throw InputError("a batch needs arrays of shape [steps, sequences, ...]");
  Batch batch = empty_batch(spaces, lead[0], lead[1]);
  const auto columns = columns_of(batch, spaces);
  for (const auto& [name, array] : arrays) {
    if (!columns.contains(name))
      throw InputError("the batch has '{}'; expected {}", excerpt(name), std::views::keys(columns));
  }
  for (const auto& [name, column] : columns) {
    const auto& [values, field, is_needed] = column;
    if (!arrays.contains(name) && !is_needed) continue;
    if (!arrays.contains(name)) throw InputError("the batch has no '{}'", name);
    const Array& given = arrays.at(name);
    const Shape shape = stacked(batch.steps, stacked(batch.rows, field.shape));
    if (given.shape() != shape || is_floating(given.dtype()) != is_floating(field.dtype)) {
      throw InputError("the batch's '{}' is {} {}; expected {} {}", name, name_of(given.dtype()),
                       given.shape(), name_of(field.dtype), shape);
    }
    const Shape flat = values->shape();
    (*values = cast(given, field.dtype)).reshape(flat);
    if (const std::string fault = fault_in(*values, field); !fault.empty())
      throw InputError("the batch's '{}' {}", name, fault);
  }
  return batch;
}

}  // namespace reverie
