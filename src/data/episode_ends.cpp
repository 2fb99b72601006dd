#include "data/episode_ends.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "data/codecs/numbers.h"

namespace reverie::data {

EndFlags with_dones(EndFlags flags, const std::vector<double>& dones, bool has_terminations,
                    const DataConfig& config) {
  auto& meant =
      has_terminations || config.dones == "truncated" ? flags.truncated : flags.terminated;
  for (size_t i = 0; i < dones.size(); ++i) {
    if (flags.terminated[i] + flags.truncated[i] == 0) meant[i] = dones[i];
  }
  return flags;
}

Array time_limits(const std::vector<double>& ends, int64_t limit, int64_t& elapsed) {
  Array flags(DType::kBool, {std::ssize(ends)});
  for (size_t row = 0; row < ends.size(); ++row) {
    flags.values<bool>()[row] = ++elapsed == limit && ends[row] == 0;
    if (elapsed == limit || ends[row] != 0) elapsed = 0;
  }
  return flags;
}

void Episode::append(const Episode& later) {
  parts.insert(parts.end(), later.parts.begin(), later.parts.end());
  steps += later.steps;
  total_reward += later.total_reward;
  terminated = later.terminated;
  truncated = later.truncated;
}

void EpisodeJoiner::add(const EpisodeFragment& fragment, const Source& source, int64_t offset) {
  const int64_t steps = fragment.steps();
  const Episode lone{.parts = {{offset, steps, fragment.has_final_observation()}},
                     .steps = steps,
                     .total_reward = std::reduce(fragment.rewards.begin(), fragment.rewards.end()),
                     .terminated = fragment.terminated,
                     .truncated = fragment.truncated};
  if (fragment.start) {
    chunks_[fragment.id].push_back({.start = *fragment.start, .episode = episodes_.size()});
    episodes_.push_back(lone);
    return;
  }
  if (source.file != file_) {
    enter_file(fragment, source);
  } else if (fragment.id != last_id_) {
    has_several_ids_ = true;
  }
  const auto [entry, is_new] = open_.try_emplace(fragment.id, episodes_.size());
  if (is_new) episodes_.emplace_back();
  episodes_[entry->second].append(lone);
  if (lone.ended()) open_.erase(entry);
  last_id_ = fragment.id;
  last_observation_ = fragment.has_final_observation() ? fragment.last_observation() : Arrays();
}

/// People number each file's episodes from the start. So unless ids are unique, only the episode
/// that the last file stopped in can go on.
void EpisodeJoiner::enter_file(const EpisodeFragment& first, const Source& source) {
  file_ = source.file;
  const bool was_numbered = std::exchange(has_several_ids_, false);
  if (source.unique_ids) return;
  const bool goes_on =
      first.id == last_id_ &&
      (last_observation_.empty() ? was_numbered
                                 : last_observation_ == slice_rows(first.observation, 0, 1));
  std::erase_if(open_, [&](const auto& entry) { return !goes_on || entry.first != first.id; });
}

std::vector<Episode> EpisodeJoiner::finish() {
  for (auto& [id, chunks] : chunks_) {
    std::ranges::stable_sort(chunks, {}, &Chunk::start);
    const Chunk* head = chunks.data();
    for (const Chunk& chunk : std::span(chunks).subspan(1)) {
      Episode& whole = episodes_[head->episode];
      if (whole.ended() || head->start + whole.steps != chunk.start) {
        head = &chunk;  // What lay between is not in these files.
      } else {
        whole.append(std::exchange(episodes_[chunk.episode], {}));
      }
    }
  }
  std::erase_if(episodes_, [](const Episode& episode) { return episode.steps == 0; });
  return std::move(episodes_);
}

}  // namespace reverie::data
