#include "data/episode_ends.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/text.h"

namespace reverie::data {

void Episode::append(const Episode& later) {
  parts.insert(parts.end(), later.parts.begin(), later.parts.end());
  steps += later.steps;
  terminated = later.terminated;
  truncated = later.truncated;
  is_end_assumed = later.is_end_assumed;
  may_hide_cut_offs = later.may_hide_cut_offs;
}

Episode Episode::take_first(int64_t count) {
  Episode taken{.steps = count};
  steps -= count;
  while (count > 0) {
    Part& part = parts.front();
    Part& head = taken.parts.emplace_back(part);
    head.steps = std::min(count, part.steps);
    head.has_final_observation = false;
    count -= head.steps;
    part.first += head.steps;
    part.steps -= head.steps;
    if (part.steps == 0) parts.erase(parts.begin());
  }
  return taken;
}

void EpisodeJoiner::add(const EpisodeFragment& fragment, const Source& source, int64_t offset) {
  const int64_t steps = fragment.steps();
  const bool has_final = fragment.has_final_observation();
  const Episode lone{.parts = {{.offset = offset,
                                .stored_steps = steps,
                                .stored_observations = steps + (has_final ? 1 : 0),
                                .steps = steps,
                                .has_final_observation = has_final}},
                     .steps = steps,
                     .terminated = fragment.terminated || fragment.done,
                     .truncated = fragment.truncated,
                     .is_end_assumed = fragment.done,
                     .may_hide_cut_offs = !source.shows_cut_offs};
  if (fragment.start)
    chunks_[fragment.id].push_back({.start = *fragment.start, .episode = episodes_.size()});
  if (fragment.start || !source.is_table) return episodes_.push_back(lone);

  enter(source, fragment.id);
  const auto open = open_.extract(fragment.id);
  const bool goes_on = open && continues(open.mapped(), fragment, source);
  const size_t episode = goes_on ? open.mapped().episode : episodes_.size();
  (goes_on ? episodes_[episode] : episodes_.emplace_back()).append(lone);
  resets_.add(fragment, episode, !goes_on);
  if (!lone.ended()) {
    open_[fragment.id] = {
        .episode = episode,
        .recording = recording_,
        .next_observation =
            has_final ? std::optional(hash_of_row(fragment.observation, steps)) : std::nullopt,
        .count = fragment.count};
  }
  if (source.has_only_ids && !fragment.count) {
    const int64_t returns = fragment.gaps + (goes_on && fragment.id != last_id_ ? 1 : 0);
    id_rows_ += steps;
    id_runs_ += returns + (goes_on ? 0 : 1);
    if (returns > 0 && returning_id_.empty())
      returning_id_ = fmt::format("{}: the id '{}'", source.file, excerpt(trim(fragment.id, "\n")));
  }
  last_id_ = fragment.id;
}

/// Notes the start of a new recording. Episode ids usually restart in each recording. So without
/// other evidence, an episode continues into the next recording only if it was the last of several
/// in its own.
void EpisodeJoiner::enter(const Source& source, const std::string& id) {
  if (place_.first == source.file && place_.second == source.recording) {
    has_several_ids_ = has_several_ids_ || id != last_id_;
    return;
  }
  place_ = {source.file, source.recording};
  ++recording_;
  if (std::exchange(has_several_ids_, false) && id == last_id_ && open_.contains(id))
    open_[id].recording = recording_;
}

bool EpisodeJoiner::continues(const Open& open, const EpisodeFragment& fragment,
                              const Source& source) {
  if (fragment.is_first) return false;
  const bool has_counts = open.count && fragment.count;
  const bool is_near = open.recording == recording_ || source.unique_ids;
  if ((has_counts && !open.count->leads_to(*fragment.count)) ||
      (open.next_observation && open.next_observation != hash_of_row(fragment.observation, 0))) {
    const bool restarts =
        has_counts && fragment.count->first <= std::min<int64_t>(1, open.count->last - 1);
    counts_restart_ = counts_restart_ || restarts;
    if (is_near && !restarts) ++(open.next_observation ? breaks_ : skips_);
    return false;
  }
  return is_near || open.next_observation ||
         (has_counts && fragment.count->first == open.count->last + 1);
}

void EpisodeJoiner::join_chunks() {
  for (auto& [id, chunks] : chunks_) {
    std::ranges::stable_sort(chunks, {}, &Chunk::start);
    const Chunk* head = chunks.data();
    for (const Chunk& chunk : std::span(chunks).subspan(1)) {
      Episode& whole = episodes_[head->episode];
      if (whole.ended() || head->start + whole.steps != chunk.start) {
        head = &chunk;  // The steps in between are not in these files.
      } else {
        whole.append(std::exchange(episodes_[chunk.episode], {}));
      }
    }
  }
}

/// Rejoins episodes that were split when one table was divided into files. Two consecutive pieces
/// are joined if their lengths add up to the time limit.
void EpisodeJoiner::join_parts(int64_t time_limit) {
  for (size_t i = 1; i < episodes_.size(); ++i) {
    Episode& tail = episodes_[i - 1];
    if (tail.may_hide_cut_offs && !tail.ended() && tail.steps > 0 && episodes_[i].is_end_assumed &&
        tail.steps + episodes_[i].steps == time_limit)
      tail.append(std::exchange(episodes_[i], {}));
  }
}

std::vector<Episode> EpisodeJoiner::finish(std::optional<int64_t> time_limit) {
  // Interleaved environments give runs of only one or two rows with the same id.
  constexpr int64_t kLongRun = 4;
  if (!returning_id_.empty() && id_rows_ >= kLongRun * id_runs_) {
    throw InputError(
        "{} comes back after other episodes. If the id starts a new episode, put each recording in "
        "its own file. If the episode continues, name the id column in data.columns.env_id too",
        returning_id_);
  }
  join_chunks();
  resets_.mend(episodes_);
  if (counts_restart_) {
    for (Episode& episode : episodes_) episode.may_hide_cut_offs = false;
  }

  if (time_limit) join_parts(*time_limit);

  std::vector<Episode> whole;
  const auto keep = [&](Episode episode) {
    if (episode.steps == time_limit && (episode.is_end_assumed || !episode.terminated)) {
      episode.truncated = true;
      episode.terminated = episode.is_end_assumed = false;
    }
    if (episode.steps > 0) whole.push_back(std::move(episode));
  };
  for (Episode& episode : std::exchange(episodes_, {})) {
    episode.logged_steps = episode.steps;
    while (time_limit && episode.may_hide_cut_offs && episode.steps > *time_limit)
      keep(episode.take_first(*time_limit));
    keep(std::move(episode));
  }
  return whole;
}

}  // namespace reverie::data
