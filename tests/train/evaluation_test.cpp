#include "train/evaluation.h"

#include <gtest/gtest.h>

namespace reverie {
namespace {

/// Their returns lie that far above and below 100, in turn.
Evaluation episodes(int count, int64_t length, double spread = 0) {
  Evaluation evaluation;
  for (int i = 0; i < count; ++i) {
    EpisodeScore& episode = evaluation.episodes.emplace_back();
    episode.total_reward = 100 + (i % 2 == 0 ? spread : -spread);
    episode.length = length;
  }
  return evaluation;
}

TEST(AutoEvaluation, PlaysAFewLongEpisodesOrMoreShortOnesBelowTheTarget) {
  for (const std::optional<double> target : {std::optional(101.0), std::optional<double>()}) {
    EXPECT_FALSE(is_conclusive(episodes(2, 1000), target));
    EXPECT_TRUE(is_conclusive(episodes(4, 1000), target));
    EXPECT_FALSE(is_conclusive(episodes(8, 10), target));
    EXPECT_TRUE(is_conclusive(episodes(32, 10), target));
  }
}

TEST(AutoEvaluation, ConfirmsATargetByManyEpisodesAndTwoStandardErrors) {
  EXPECT_FALSE(is_conclusive(episodes(8, 1000), 90));
  EXPECT_TRUE(is_conclusive(episodes(32, 1000), 90));
  EXPECT_FALSE(is_conclusive(episodes(36, 1000, 33), 90));
  EXPECT_TRUE(is_conclusive(episodes(36, 1000, 27), 90));
}

}  // namespace
}  // namespace reverie
