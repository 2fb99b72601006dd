#include "data/raw_dataset.h"

#include <array>
#include <numeric>

#include "base/errors.h"
#include "base/machine.h"
#include "data/codecs/numbers.h"
#include "data/fragment.h"
#include "data/parallel_read.h"

namespace reverie::data {
namespace {

bool have_same_bounds(const GymSpace& a, const GymSpace& b) {
  return std::ranges::all_of(a, [&](const auto& entry) {
    const auto& [key, leaf] = entry;
    return b.contains(key) && Array::floats(leaf.low) == Array::floats(b.at(key).low) &&
           Array::floats(leaf.high) == Array::floats(b.at(key).high);
  });
}

void resize_images(Block& block, const Config& config) {
  std::optional<GymSpaces>& layouts = block.source.layouts;
  GymSpace layout;
  for (EpisodeFragment& fragment : block.fragments) {
    if (layouts) {  // Align first, because images may be stored flattened.
      block.spare_keys.merge(align(fragment, block.source, *layouts, "its own space"));
      layout = layouts->observation;
    }
    resize(fragment.observation, layout, config);
  }
  if (layouts && !layout.empty()) layouts->observation = layout;
}

/// Fits a block to the environment, or else to the spaces that its own file declares.
void prepare(Block& block, const Config& config, const std::optional<EnvDescription>& env) {
  std::optional<GymSpaces>& layouts = block.source.layouts;
  block.declares_env = env && layouts && have_same_bounds(layouts->action, env->layouts.action) &&
                       have_same_bounds(layouts->observation, env->layouts.observation);
  if (!config.data.image_size.empty()) resize_images(block, config);
  if (env) layouts = env->layouts;
  for (EpisodeFragment& fragment : block.fragments) {
    block.spare_keys.merge(
        remove_text(fragment, block.source, config, env ? &env->layouts : nullptr));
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
      time_limit_(config.most_actions(options_.env ? options_.env->time_limit : std::nullopt)),
      byte_log_(memory_budget(config) / 4,
                std::make_shared<ScratchDisk>(options_.scratch.value_or(""))) {
  const auto& env = options_.env;
  const ParallelRead read{
      .config = config.data,
      .threads = config.threads.value_or(usable_cores()),
      .prepare = [&](Block& block) { prepare(block, config, env); },
      .use = [&](const Block& block) { within(block.source.file, [&] { add(block, config); }); }};
  read(sources_.paths);
  episodes_ = joiner_.finish(time_limit_);
  stats_.breaks = joiner_.breaks();
  stats_.skips = joiner_.skips();
  joiner_ = {};
  if (episodes_.empty())
    throw InputError("{}: it is empty: there are no rows", sources_.paths[0].string());
  if (first_in_other_units_ && has_continuous_actions(*this, config)) {
    throw InputError(
        "{}: this file and those before it store actions in different units; "
        "run `reverie data convert --env` to convert them to the environment's units",
        *first_in_other_units_);
  }
}

void RawDataset::add(const Block& block, const Config& config) {
  check_cancelled();
  const Source& source = block.source;
  if (layouts_.action.empty() && source.layouts) layouts_ = *source.layouts;
  const std::string& units = config.data.action_units;
  const bool normalized = units == "auto" ? source.normalized : units == "normalized";
  stats_.note(block);
  for (const EpisodeFragment& fragment : block.fragments) {
    stats_.add(fragment, source, layouts_);
    joiner_.add(fragment, source, options_.scratch ? byte_log_.end() : std::ssize(rewards_));
    if (options_.scratch) {
      store(fragment);
    } else if (time_limit_) {
      rewards_.insert(rewards_.end(), fragment.rewards.begin(), fragment.rewards.end());
    }
  }
  if (!first_in_other_units_ && normalized_.value_or(normalized) != normalized)
    first_in_other_units_ = source.file;
  normalized_ = normalized || normalized_.value_or(false);
}

void RawDataset::check_cancelled() const {
  if (options_.cancelled()) throw Cancelled();
}

int64_t RawDataset::steps() const {
  int64_t count = 0;
  for (const Episode& episode : episodes_) count += episode.steps;
  return count;
}

std::optional<double> RawDataset::mean_return_within_limit() const {
  if (rewards_.empty() || !stats_.has_rewards) return std::nullopt;
  double sum = 0;
  for (const Episode& episode : episodes_) {
    for (int64_t left = time_limit_.value_or(0); const Episode::Part& part : episode.parts) {
      const auto first = rewards_.begin() + part.offset + part.first;
      const int64_t steps = std::min(left, part.steps);
      sum = std::accumulate(first, first + steps, sum);
      left -= steps;
    }
  }
  return sum / static_cast<double>(episodes_.size());
}

/// Each array is preceded by a byte for its dtype, which may differ between fragments.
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
  const auto take = [&](DType dtype, const Shape& shape, int64_t rows, int64_t stored_rows) {
    Array array(dtype, stacked(rows, shape));
    const int64_t row_bytes = std::ssize(array.row(0));
    byte_log_.read(offset + part.first * row_bytes, array.bytes());
    offset += stored_rows * row_bytes;
    return array;
  };
  const auto take_all = [&](const Extents& extents, int64_t rows, int64_t stored_rows) {
    Arrays arrays;
    for (const auto& [key, extent] : extents) {
      std::array<std::byte, 1> dtype{};
      byte_log_.read(offset++, dtype);
      arrays[key] = take(static_cast<DType>(dtype[0]), extent.shape, rows, stored_rows);
    }
    return arrays;
  };
  const int64_t observations = part.steps + (part.has_final_observation ? 1 : 0);
  return {.observation = take_all(stats_.observation, observations, part.stored_observations),
          .action = take_all(stats_.action, part.steps, part.stored_steps),
          .rewards = to_doubles(take(DType::kFloat64, {}, part.steps, part.stored_steps))};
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
