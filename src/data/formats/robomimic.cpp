// robomimic has a group data/demo_N for each episode. `dones` is also set at every step where the
// task is solved, so only the last value counts.
#include <algorithm>

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/hdf5.h"
#include "data/table.h"

namespace reverie::data {
namespace {

bool holds(const Hdf5Node& group, const std::string& name) {
  return std::ranges::count(group.names(), name) > 0;
}

/// Reads all rows of a column, or only the last row.
Arrays read_column(const Hdf5Node& demo, const std::string& name, bool only_last = false) {
  return in_column(name, [&] {
    Arrays parts;
    for (const auto& [key, dataset] : datasets_of(demo, name)) {
      const int64_t end = dataset.shape()[0];
      const int64_t begin = only_last ? std::max<int64_t>(0, end - 1) : 0;
      parts[key] = dataset.holds_text() ? text_part({end - begin}) : dataset.read(begin, end);
    }
    return parts;
  });
}

ReadContext::Task read_demo(const Hdf5Node& demo, const std::string& name, Source source,
                            Done done) {
  if (!holds(demo, "obs")) {
    throw InputError(
        "it has no observations; robomimic's dataset_states_to_obs.py makes them from its states");
  }
  const EpisodeColumns names{"obs", "actions", holds(demo, "rewards") ? "rewards" : ""};
  source.has_rewards = !names.rewards.empty();
  std::map<std::string, Arrays> columns;
  for (const std::string& column : demo.names()) {
    if (column == "next_obs" || column == "dones") {
      columns[column] = read_column(demo, column, /*only_last=*/true);
    } else if (column == names.observations || column == names.actions || column == names.rewards) {
      columns[column] = read_column(demo, column);
    } else {
      source.unused_columns.push_back(column);
    }
  }
  const bool has_final = columns.contains("next_obs");
  if (has_final) {
    if (!same_shapes(columns["obs"], columns["next_obs"], 1))
      throw InputError("its 'next_obs' and 'obs' have different parts or shapes");
    columns["obs"] = join_rows({columns["obs"], columns["next_obs"]});
  }
  const bool has_dones = columns.contains("dones");
  return [=, table = table_of(std::move(columns), {.holder = name})] {
    EpisodeFragment episode = episode_of(table, names, has_final);
    episode.end(has_dones && table.flags("dones", 1)[0] != 0, done);
    return Block{.source = source, .fragments = {std::move(episode)}};
  };
}

bool is_demo(const std::string& name) { return name.starts_with("demo_"); }

}  // namespace

bool is_robomimic(const Hdf5Node& root) {
  return holds(root, "data") && root.child("data").is_group() &&
         std::ranges::any_of(root.child("data").names(), is_demo);
}

void read_robomimic(const Hdf5Node& root, const ReadContext& reading) {
  const Done done = meaning_of_done(reading.config);
  const Hdf5Node data = root.child("data");
  Source source = episode_source("robomimic", {"obs", "actions"});
  source.env = text_in(data.text_attribute("env_args").value_or(""), "env_name");
  for (const std::string& name : data.names()) {
    if (is_demo(name))
      reading.submit(within(name, [&] { return read_demo(data.child(name), name, source, done); }));
  }
}

}  // namespace reverie::data
