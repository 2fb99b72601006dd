#include "replay/hindsight.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/rows.h"

namespace reverie {
namespace {

/// Draws the slot whose achieved goal becomes the new goal: the piece's last slot or a later one in
/// its episode. The whole piece then leads towards the goal, and a piece that terminates ends at
/// it.
int64_t goal_slot(const Replay::Piece& piece, Rng& rng) {
  const int64_t last = piece.start.slot + piece.count - 1;
  return last + rng.below(piece.start.stream->episode_at(last).end - last);
}

/// Allows for rounding: goals are stored as float32, but the environment may have used float64.
bool is_close(float a, float b) { return std::abs(a - b) <= 1e-4F * (1 + std::abs(a)); }

}  // namespace

Batch sample_with_hindsight(const Replay& replay, int64_t steps, int64_t rows, double share,
                            const GoalRewards& rewards, Rng& rng) {
  Batch batch = replay.empty_batch(steps, rows);
  Array& desired = batch.observation.at(kDesiredGoal);
  Array goals = desired;
  Batch later(replay.spaces(), 1, 1);
  std::vector<Replay::Piece> chosen;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Replay::Piece& piece : replay.fill_row(replay.draw_step(rng), batch, row, rng)) {
      if (rng.uniform() >= share) continue;
      chosen.push_back(piece);
      piece.start.stream->copy(goal_slot(piece, rng), 1, later, 0);
      for (int64_t t = 0; t < piece.count; ++t) {
        std::ranges::copy(later.observation.at(kAchievedGoal).bytes(),
                          goals.row(piece.index + t * rows).begin());
      }
    }
  }

  const Array& achieved = batch.observation.at(kAchievedGoal);
  const std::optional<Array> both =
      rewards(join_rows(std::array{achieved, achieved}), join_rows(std::array{desired, goals}));
  if (!both) return batch;
  const std::span<const float> expected = both->values<float>().first(steps * rows);
  const std::span<const float> in_hindsight = both->values<float>().last(steps * rows);
  const std::span<float> stored = batch.reward.values<float>();
  const auto is_sound = [&](int64_t i) {
    return is_close(stored[i], expected[i]) && std::isfinite(in_hindsight[i]);
  };
  for (const auto& [start, count, index] : chosen) {
    // No action led to an episode's first slot, so it has no reward.
    const int64_t unrewarded = start.slot == start.stream->episode_at(start.slot).begin ? 1 : 0;
    const auto slots = std::views::iota(int64_t{0}, count) |
                       std::views::transform([&](int64_t t) { return index + t * rows; });
    const auto rewarded = slots | std::views::drop(unrewarded);
    if (!std::ranges::all_of(rewarded, is_sound)) continue;
    for (const int64_t i : slots) std::ranges::copy(goals.row(i), desired.row(i).begin());
    for (const int64_t i : rewarded) stored[i] = in_hindsight[i];
  }
  return batch;
}

}  // namespace reverie
