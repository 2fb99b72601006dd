#include "data/recording.h"

#include <array>

#include "core/errors.h"
#include "core/machine.h"
#include "data/align.h"
#include "data/cells/numbers.h"
#include "data/parallel_read.h"

namespace reverie::data {
namespace {

/// Fits a block to the environment, or else to the spaces that its own file declares.
void prepare(Block& block, const Config& config, const std::optional<EnvDescription>& env) {
  std::optional<Layouts>& layouts = block.source.layouts;
  if (env) layouts = env->layouts;
  for (Piece& piece : block.pieces) {
    if (layouts)
      block.spare_keys.merge(
          align(piece, block.source, *layouts, env ? config.env : "its own space"));
    rescale(piece.observation, layouts ? layouts->observation : Layout(), config.data);
  }
}

}  // namespace

double memory_budget(const Config& config) {
  return config.data.memory_mb ? *config.data.memory_mb * 1e6 : memory_bytes() / 4;
}

Recording::Recording(const Config& config, RecordingOptions options)
    : options_(std::move(options)),
      sources_(find_sources(config.data.paths)),
      tape_(memory_budget(config) / 4,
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

void Recording::add(const Block& block, const Config& config) {
  check_cancelled();
  const Source& source = block.source;
  if (layouts_.action.empty() && source.layouts) layouts_ = *source.layouts;
  const std::string& units = config.data.action_units;
  const bool normalized = units == "auto" ? source.normalized : units == "normalized";
  survey_.spare_keys.insert(block.spare_keys.begin(), block.spare_keys.end());
  for (const Piece& piece : block.pieces) {
    survey_.add(piece, source, layouts_);
    joiner_.add(piece, source, tape_.end());
    if (options_.scratch) store(piece);
  }
  const auto is_whole = [](const auto& entry) { return entry.second.whole; };
  if (normalized_.value_or(normalized) != normalized &&
      !std::ranges::all_of(survey_.action, is_whole)) {
    throw InputError(
        "its format keeps actions in other units than the files before it do; "
        "`reverie data convert --env` puts either in the environment's");
  }
  normalized_ = normalized;
}

void Recording::check_cancelled() const {
  if (options_.cancelled()) throw Cancelled();
}

int64_t Recording::steps() const {
  int64_t count = 0;
  for (const Episode& episode : episodes_) count += episode.steps;
  return count;
}

/// Each array follows its type, which may differ from piece to piece.
void Recording::store(const Piece& piece) {
  for (const Arrays* arrays : {&piece.observation, &piece.action}) {
    for (const auto& [key, array] : *arrays) {
      tape_.append(std::array{static_cast<std::byte>(array.dtype())});
      tape_.append(array.bytes());
    }
  }
  tape_.append(std::as_bytes(std::span(piece.rewards)));
}

Piece Recording::read(const Episode::Part& part) const {
  int64_t offset = part.offset;
  const auto take = [&](std::span<std::byte> bytes) {
    tape_.read(offset, bytes);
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
  Piece piece{.observation = take_arrays(survey_.observation,
                                         part.steps + (part.has_final_observation ? 1 : 0)),
              .action = take_arrays(survey_.action, part.steps),
              .rewards = std::vector<double>(part.steps)};
  take(std::as_writable_bytes(std::span(piece.rewards)));
  return piece;
}

Piece Recording::read(const Episode& episode) const {
  Piece whole{.terminated = episode.terminated, .truncated = episode.truncated};
  std::vector<Arrays> observations;
  std::vector<Arrays> actions;
  for (const Episode::Part& part : episode.parts) {
    const Piece piece = read(part);
    observations.push_back(slice_rows(piece.observation, 0, part.steps));
    actions.push_back(piece.action);
    whole.rewards.insert(whole.rewards.end(), piece.rewards.begin(), piece.rewards.end());
    if (&part == &episode.parts.back()) observations.push_back(piece.last_observation());
  }
  whole.observation = join_rows(observations);
  whole.action = join_rows(actions);
  return whole;
}

}  // namespace reverie::data
