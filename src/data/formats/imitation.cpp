// The `imitation` library stores whole episodes, each with its final observation. `terminal` is
// Gym's `done`, so it is also set at a time limit.
#include "data/formats/imitation.h"

#include "data/formats/npz.h"

namespace reverie::data {

Block imitation_episode(const Table& table, bool has_rewards, bool is_terminal, Done done) {
  const EpisodeColumns names{"obs", "acts", has_rewards ? "rews" : ""};
  EpisodeFragment episode = episode_of(table, names, /*has_final_observation=*/true);
  episode.end(is_terminal, done);
  return {.source = episode_source("imitation", names), .fragments = {std::move(episode)}};
}

bool is_imitation(const NpzFile& file) {
  return file.has("acts") && file.has("indices") && file.has("terminal");
}

/// In the file, `indices` holds the first step of every episode except the first.
void read_imitation(NpzFile& file, const ReadContext& reading) {
  const Done done = meaning_of_done(reading.config);
  const std::vector<double> terminal = file.numbers("terminal");
  std::vector<double> ends = file.numbers("indices");
  ends.push_back(static_cast<double>(file.rows("acts")));
  if (terminal.size() != ends.size() || ends[0] < 0 || !std::ranges::is_sorted(ends) ||
      file.rows("obs") - std::ssize(ends) != file.rows("acts"))
    throw InputError("its 'indices' do not fit its 'terminal', 'obs' and 'acts'");
  for (size_t i = 0; i < ends.size(); ++i) {
    const auto steps = static_cast<int64_t>(ends[i] - (i > 0 ? ends[i - 1] : 0));
    std::map<std::string, Arrays> columns = {{"obs", file.read("obs", steps + 1)},
                                             {"acts", file.read("acts", steps)}};
    if (file.has("rews")) columns["rews"] = file.read("rews", steps);
    reading.submit(std::bind_front(
        imitation_episode, table_of(std::move(columns), {.holder = fmt::format("episode {}", i)}),
        file.has("rews"), terminal[i] != 0, done));
  }
}

}  // namespace reverie::data
