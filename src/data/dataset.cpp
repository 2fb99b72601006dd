#include "data/dataset.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "base/random.h"
#include "data/codecs/numbers.h"
#include "data/raw_dataset.h"
#include "spaces/fields.h"

namespace reverie::data {
namespace {

constexpr double kUsualHeldOut = 0.1;

/// Turns a RawDataset's episodes into slots.
class Loader {
 public:
  Loader(const RawDataset& raw, const Config& config)
      : raw_(raw),
        config_(config),
        layouts_(layouts_of(raw, config)),
        convert_{.from_normalized = raw.normalized(),
                 .to_normalized = config.normalize_actions,
                 .clip = config.data.clip_actions} {}

  Spaces spaces() const { return raw_.env() ? raw_.env()->spaces : spaces_of(layouts_); }

  void add(const Episode& episode, Episodes& to) const {
    std::vector<double> rewards = {0};  // The reward for arriving at each slot.
    for (const Episode::Part& part : episode.parts) {
      EpisodeFragment fragment = raw_.read(part);
      const int64_t done = std::ssize(rewards) - 1;
      rewards.insert(rewards.end(), fragment.rewards.begin(), fragment.rewards.end());
      Batch slots = slots_of(fragment, to.stream->spaces());
      std::copy_n(rewards.begin() + done, part.steps, slots.reward.values<float>().begin());
      slots.first.values<bool>()[0] = done == 0;
      to.stream->extend(slots);
      if (&part == &episode.parts.back()) add_final_slot(episode, fragment, *to.stream);
    }
    if (to.spec.returns != Returns::kOfEpisode) return;
    to.returns.resize(to.stream->end());
    double later = 0;
    for (int64_t back = 1; back <= episode.steps; ++back) {
      later = rewards[rewards.size() - back] + config_.gamma * later;
      to.returns[to.returns.size() - 1 - back] = static_cast<float>(later);
    }
  }

 private:
  Batch slots_of(EpisodeFragment& fragment, const Spaces& spaces) const {
    convert_(layouts_.action, fragment.action);
    Batch slots(spaces, fragment.steps(), 1);
    slots.observation =
        to_fields(layouts_.observation, slice_rows(fragment.observation, 0, fragment.steps()));
    slots.action = to_fields(layouts_.action, fragment.action);
    return slots;
  }

  /// Adds the slot for an episode's final observation, which some files lack. A copy of the
  /// previous observation is then used, but only if the slot is needed to clone the last action or
  /// to learn the termination. Otherwise a world model would learn false dynamics from the copy.
  void add_final_slot(const Episode& episode, const EpisodeFragment& last, Stream& stream) const {
    if (!last.has_final_observation() && !episode.terminated && config_.about().has_world_model)
      return;
    Batch slot(stream.spaces(), 1, 1);
    slot.observation = to_fields(layouts_.observation, last.last_observation());
    slot.reward = Array::floats({last.rewards.back()});
    slot.terminal.values<bool>()[0] = episode.terminated;
    stream.extend(slot);
  }

  const RawDataset& raw_;
  const Config& config_;
  GymSpaces layouts_;
  ActionConversion convert_;
};

/// Returns the number of episodes to hold out. If any are held out, both sets get at least one.
int64_t held_out_count(int64_t episodes, const Config& config) {
  // A world model can overfit long before its policy's return shows it.
  const bool needs_some =
      config.is_offline() && (config.env.empty() || config.about().has_world_model);
  const double share = config.data.held_out.value_or(needs_some ? kUsualHeldOut : 0);
  if (share == 0 || episodes < 2) return 0;
  return std::clamp<int64_t>(std::llround(share * static_cast<double>(episodes)), 1, episodes - 1);
}

}  // namespace

Dataset::Dataset(const RawDataset& raw, const Config& config, const Path& scratch) {
  if (!raw.stats().has_rewards && config.about().needs_rewards) {
    throw InputError(
        "{} has no column 'rewards', which {} needs; name it in data.columns.rewards, or use "
        "algorithm=bc",
        raw.sources().paths[0].string(), config.algorithm);
  }
  const Loader loader(raw, config);
  spaces = loader.spaces();
  const int64_t count = std::ssize(raw.episodes());
  const int64_t held = held_out_count(count, config);
  const double budget = 0.75 * memory_budget(config);
  const auto room_for = [&](int64_t episodes) -> Episodes {
    const double share = static_cast<double>(episodes) / static_cast<double>(count);
    return {.stream = std::make_shared<Stream>(
                spaces, ByteLog(share * budget, std::make_shared<ScratchDisk>(scratch))),
            .spec = config.batch(),
            .gamma = config.gamma};
  };
  training = room_for(count - held);
  held_out = room_for(held);
  const uint64_t seed = derive(config.seed, Purpose::kHeldOut);
  for (int64_t i = 0; i < count; ++i) {
    raw.check_cancelled();
    Episodes& part = permuted(i, count, seed) < held ? held_out : training;
    const int64_t first = part.stream->end();
    loader.add(raw.episodes()[i], part);
    checksum = part.stream->checksum_from(first, checksum);
  }
  if (training.steps() == 0) {
    throw InputError("{} has no step whose next observation is known",
                     raw.sources().paths[0].string());
  }
  const int64_t slots = training.stream->end() + held_out.stream->end();
  memory_bytes = std::min(budget, static_cast<double>(slots * Stream::slot_bytes(spaces)));
}

}  // namespace reverie::data
