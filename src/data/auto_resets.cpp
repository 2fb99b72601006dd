#include <algorithm>
#include <cmath>

#include "data/episode_ends.h"

namespace reverie::data {
namespace {

/// A reset changes the observation at least this many times as much as a step does.
constexpr double kJump = 2;

double change_after(const Arrays& observation, int64_t row) {
  double change = 0;
  for (const auto& [key, array] : observation) {
    const size_t width = array.size() / array.rows();
    with_values(array, [&](auto values) {
      for (size_t i = row * width; i < (row + 1) * width; ++i)
        change += std::abs(static_cast<double>(values[i + width]) - static_cast<double>(values[i]));
    });
  }
  return change;
}

}  // namespace

void AutoResets::add(const EpisodeFragment& fragment, size_t episode, bool begins_it) {
  // Without next observations, an episode is paired with the previous one from the same
  // environment.
  const bool knows = fragment.has_final_observation();
  const auto key = [&](int64_t row) {
    return knows ? hash_of_row(fragment.observation, row)
                 : std::hash<std::string>()(fragment.player);
  };
  const auto change = [&](int64_t row) {
    return knows ? change_after(fragment.observation, row) : 0;
  };
  knows_successors_ = knows_successors_ && knows;
  steps_ += fragment.steps();
  unpaid_steps_ += std::ranges::count(fragment.rewards, 0);
  if (const auto waiting = begins_it ? waiting_.find(key(0)) : waiting_.end();
      waiting != waiting_.end()) {
    Seam& seam = seams_.emplace_back(waiting_.extract(waiting).mapped());
    seam.after = episode;
    seam.change_after = change(0);
    seam.is_unpaid = fragment.rewards[0] == 0;
  }
  if (!fragment.terminated && !fragment.truncated && !fragment.done) return;
  waiting_.emplace(key(fragment.steps()),
                   Seam{.before = episode, .change_before = change(fragment.steps() - 1)});
  ++ends_;
}

void AutoResets::mend(std::vector<Episode>& episodes) const {
  const int64_t count = std::ssize(seams_);
  if (count < 2 || 2 * count < ends_) return;  // Too few to rule out chance.
  double before = 0;
  double after = 0;
  for (const Seam& seam : seams_) {
    before += seam.change_before;
    after += seam.change_after;
  }
  const bool stands_out = knows_successors_ ? after > kJump * before || 2 * unpaid_steps_ < steps_
                                            : count > 2 && unpaid_steps_ == count;
  const bool has_extra_step = stands_out && std::ranges::all_of(seams_, &Seam::is_unpaid);
  for (const Seam& seam : seams_) {
    if (has_extra_step) {
      Episode& episode = episodes[seam.after];
      episode.take_first(1);
    } else if (before > kJump * after) {
      episodes[seam.before].parts.back().has_final_observation = false;
    }
  }
}

}  // namespace reverie::data
