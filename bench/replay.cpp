// Times a batch of 16 rows of 64 steps from a replay, and from one ten times as large.
#include "replay/replay.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/stopwatch.h"

namespace reverie {
namespace {

constexpr int64_t kStreams = 4;
constexpr int64_t kEpisodeSteps = 200;
constexpr size_t kDraws = 201;

Replay filled(const Spaces& spaces, int64_t steps, const ReplayOptions& options) {
  Replay replay(spaces, kStreams, steps, options);
  const Arrays action = get_row(allocate(spaces.action, 1), 0);
  const Step step{.observation = get_row(allocate(spaces.observation, 1), 0)};
  for (int64_t t = 0; t < steps / kStreams; ++t) {
    for (int64_t stream = 0; stream < kStreams; ++stream) {
      if (t % kEpisodeSteps == 0) replay.start_episode(stream, step.observation);
      replay.append(stream, action, step);
    }
  }
  return replay;
}

void compare(const std::string& observation, int64_t steps, bool on_disk) {
  const Spaces spaces = parse_spaces(observation, "discrete:6");
  const Path folder = std::filesystem::temp_directory_path() / fmt::format("replay-{}", getpid());
  std::vector<Replay> replays;
  for (const int64_t size : {steps, 10 * steps}) {
    const ReplayOptions disk{.folder = folder / std::to_string(size), .memory_bytes = 0};
    replays.push_back(filled(spaces, size, on_disk ? disk : ReplayOptions()));
  }

  Rng rng(0);
  std::vector<std::vector<double>> times(replays.size());
  for (size_t draw = 0; draw < kDraws * replays.size(); ++draw) {
    const Stopwatch clock;
    replays[draw % replays.size()].sample(64, 16, rng);
    times[draw % replays.size()].push_back(1e3 * clock.seconds());
  }
  std::filesystem::remove_all(folder);
  std::ranges::for_each(times, std::ranges::sort);
  const double small = times[0][kDraws / 2];
  const double large = times[1][kDraws / 2];
  fmt::print("| {} | {} | {} | {:.3g} ms | {:.3g} ms | {:.2f} |\n", observation,
             on_disk ? "on disk" : "in memory", steps, small, large, large / small);
}

}  // namespace
}  // namespace reverie

int main() try {
  fmt::print("| observation | kept | steps | a batch | with ten times the steps | ratio |\n");
  fmt::print("|---|---|---|---|---|---|\n");
  for (const bool on_disk : {false, true}) {
    reverie::compare("46", 100'000, on_disk);
    reverie::compare("64x64x3", 20'000, on_disk);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
