#pragma once

#include <deque>
#include <optional>

#include "base/archive.h"
#include "spaces/steps.h"

namespace reverie {

struct EpisodeScore {
  double total_reward = 0;
  int64_t length = 0;
  Scalars info;

  /// Adds row `row` of `steps`, which must be this copy's. An episode's first step resets the
  /// score.
  void add(const Steps& steps, int64_t row);

  void serialize(const Archive& archive) {
    archive("return", total_reward);
    archive("length", length);
    archive("info", info);
  }
};

using EpisodeScores = std::deque<EpisodeScore>;

/// Returns the mean return, or nullopt if there are no episodes.
std::optional<double> mean_return(const EpisodeScores& episodes);

/// Returns each info value's mean over the episodes that have it.
Scalars mean_info(const EpisodeScores& episodes);

}  // namespace reverie
