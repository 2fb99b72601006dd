#include "train/episode.h"

namespace reverie {

void EpisodeScore::add(const Steps& steps, int64_t row) {
  const Outcome& outcome = steps.outcomes[row];
  if (outcome.first) {
    *this = {};
    return;
  }
  total_reward += outcome.reward;
  ++length;
  if (outcome.ends_episode() && steps.infos.contains(steps.copies[row]))
    info = steps.infos.at(steps.copies[row]);
}

std::optional<double> mean_return(const EpisodeScores& episodes) {
  if (episodes.empty()) return std::nullopt;
  double sum = 0;
  for (const EpisodeScore& episode : episodes) sum += episode.total_reward;
  return sum / static_cast<double>(episodes.size());
}

Scalars mean_info(const EpisodeScores& episodes) {
  Scalars means;
  Scalars counts;
  for (const EpisodeScore& episode : episodes) {
    for (const auto& [name, value] : episode.info) {
      means[name] += value;
      ++counts[name];
    }
  }
  // Some environments mention success only when it happens.
  counts["success_rate"] = static_cast<double>(episodes.size());
  for (auto& [name, sum] : means) sum /= counts[name];
  return means;
}

}  // namespace reverie
