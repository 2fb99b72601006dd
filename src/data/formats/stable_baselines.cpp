// Stable Baselines records whole episodes, without their final observations. The only sign of an
// episode's end is the start of the next episode.
#include "data/formats/npz.h"

namespace reverie::data {

bool is_stable_baselines(const NpzFile& file) {
  return file.has("episode_starts") && file.has("episode_returns");
}

void read_stable_baselines(NpzFile& file, const ReadContext& reading) {
  const Done done = meaning_of_done(reading.config);
  const std::vector<double> starts = file.numbers("episode_starts");
  const EpisodeColumns names{"obs", "actions", "rewards"};
  if (file.rows(names.actions) != std::ssize(starts))
    throw InputError("its 'episode_starts' do not fit its 'actions'");
  for (auto first = starts.begin(); first != starts.end();) {
    const auto end = std::find(first + 1, starts.end(), 1);
    std::map<std::string, Arrays> columns;
    for (const std::string& name : {names.observations, names.actions, names.rewards})
      columns[name] = file.read(name, end - first);
    reading.submit([=, table = table_of(std::move(columns), {.first = first - starts.begin()})] {
      EpisodeFragment episode = episode_of(table, names, /*has_final_observation=*/false);
      episode.end(/*is_done=*/true, done);
      return Block{.source = episode_source("Stable Baselines", names), .fragments = {episode}};
    });
    first = end;
  }
}

}  // namespace reverie::data
