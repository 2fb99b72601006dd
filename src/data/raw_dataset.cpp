#include "data/raw_dataset.h"

#include <array>

#include "base/errors.h"
#include "base/machine.h"
#include "data/codecs/numbers.h"
#include "data/fragment.h"
#include "data/parallel_read.h"

namespace reverie::data {
namespace {

/// Fits a block to the environment, or else to the spaces that its own file declares.
void prepare(Block& block, const Config& config, const std::optional<EnvDescription>& env) {
  std::optional<GymSpaces>& layouts = block.source.layouts;
  if (env) layouts = env->layouts;
  for (EpisodeFragment& fragment : block.fragments) {
    if (layouts)
      block.spare_keys.merge(
          align(fragment, block.source, *layouts, env ? config.env : "its own space"));
    rescale(fragment.observation, layouts ? layouts->observation : GymSpace(), config.data);
  }
}

}  // namespace

double memory_budget(const Config& config) {
  return config.data.memory_mb ? *config.data.memory_mb * 1e6 : memory_bytes() / 4;
}

RawDataset::RawDataset(const Config& config, RecordingOptions options)
    : options_(std::move(options)),
      sources_(find_sources(config.data.paths)),
      byte_log_(memory_budget(config) / 4,
                std::make_shared<ScratchDisk>(options_.scratch.value_or(""))) {
  const auto& env = options_.env;
  const ParallelRead read{
      .config = config.data,
      .time_limit = env ? env->time_limit : config.max_episode_steps,
      .threads = config.threads.value_or(usable_cores()),
      .prepare = [&](Block& block) { prepare(block, config, env); },
      .use = [&](const Block& block) { within(block.source.file, [&] { add(block, config); }); }};
  read(sources_.paths);
  episodes_ = joiner_.finish();
  joiner_ = {};
  if (episodes_.empty()) throw InputError("{}: it has no steps", sources_.paths[0].string());
}

void RawDataset::add(const Block& block, const Config& config) {
  check_cancelled();
  const Source& source = block.source;
  if (layouts_.action.empty() && source.layouts) layouts_ = *source.layouts;
  const std::string& units = config.data.action_units;
  const bool normalized = units == "auto" ? source.normalized : units == "normalized";
  stats_.spare_keys.insert(block.spare_keys.begin(), block.spare_keys.end());
  for (const EpisodeFragment& fragment : block.fragments) {
    stats_.add(fragment, source, layouts_);
    joiner_.add(fragment, source, byte_log_.end());
    if (options_.scratch) store(fragment);
  }
  const auto is_whole = [](const auto& entry) { return entry.second.whole; };
  if (normalized_.value_or(normalized) != normalized &&
      !std::ranges::all_of(stats_.action, is_whole)) {
    throw InputError(
        "its format keeps actions in other units than the files before it do; "
        "`reverie data convert --env` puts either in the environment's");
  }
  normalized_ = normalized;
}

void RawDataset::check_cancelled() const {
  if (options_.cancelled()) throw Cancelled();
}

int64_t RawDataset::steps() const {
  int64_t count = 0;
  for (const Episode& episode : episodes_) count += episode.steps;
  return count;
}

/// Each array follows its type, which may differ from fragment to fragment.
void RawDataset::store(const EpisodeFragment& fragment) {
  for (const Arrays* arrays : {&fragment.observation, &fragment.action}) {
    for (const auto& [key, array] : *arrays) {
      byte_log_.append(std::array{static_cast<std::byte>(array.dtype())});
      byte_log_.append(array.bytes());
    }
  }
  byte_log_.append(std::as_bytes(std::span(fragment.rewards)));
}

EpisodeFragment RawDataset::read(const Episode::Part& part) const {
  int64_t offset = part.offset;
  const auto take = [&](std::span<std::byte> bytes) {
    byte_log_.read(offset, bytes);
    offset += std::ssize(bytes);
  };
  const auto take_arrays = [&](const Extents& extents, int64_t rows) {
    Arrays arrays;
    for (const auto& [key, extent] : extents) {
      std::array<std::byte, 1> dtype{};
      take(dtype);
      take(
          (arrays[key] = Array(static_cast<DType>(dtype[0]), stacked(rows, extent.shape))).bytes());
    }
    return arrays;
  };
  EpisodeFragment fragment{
      .observation =
          take_arrays(stats_.observation, part.steps + (part.has_final_observation ? 1 : 0)),
      .action = take_arrays(stats_.action, part.steps),
      .rewards = std::vector<double>(part.steps)};
  take(std::as_writable_bytes(std::span(fragment.rewards)));
  return fragment;
}

EpisodeFragment RawDataset::read(const Episode& episode) const {
  EpisodeFragment whole{.terminated = episode.terminated, .truncated = episode.truncated};
  std::vector<Arrays> observations;
  std::vector<Arrays> actions;
  for (const Episode::Part& part : episode.parts) {
    const EpisodeFragment fragment = read(part);
    observations.push_back(slice_rows(fragment.observation, 0, part.steps));
    actions.push_back(fragment.action);
    whole.rewards.insert(whole.rewards.end(), fragment.rewards.begin(), fragment.rewards.end());
    if (&part == &episode.parts.back()) observations.push_back(fragment.last_observation());
  }
  whole.observation = join_rows(observations);
  whole.action = join_rows(actions);
  return whole;
}

}  // namespace reverie::data
