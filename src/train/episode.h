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

  /// Its copy's row, which may start another episode.
  void add(const Steps& steps, int64_t row);

  void serialize(const Archive& archive) {
    archive("return", total_reward);
    archive("length", length);
    archive("info", info);
  }
};

using EpisodeScores = std::deque<EpisodeScore>;

/// Nothing if there are no episodes.
std::optional<double> mean_return(const EpisodeScores& episodes);

/// Each info value's mean over the episodes that have it.
Scalars mean_info(const EpisodeScores& episodes);

}  // namespace reverie
