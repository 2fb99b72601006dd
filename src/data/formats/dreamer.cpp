// Reads an episode as DreamerV1, DreamerV2 and dreamerv3-torch save it. Row 0 is the reset, and
// each later row has the action that led to its observation. Continuous actions are normalized, and
// discrete actions are one-hot.
#include <algorithm>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/npz.h"

namespace reverie::data {
namespace {

constexpr std::array kDreamersFlags = {"discount", "done", "is_first", "is_last", "is_terminal"};

/// Converts actions to indices if every row is one-hot, and otherwise returns them unchanged.
Array without_one_hot(const Array& actions) {
  if (actions.shape().size() != 2 || actions.shape()[1] < 2) return actions;
  const std::vector<double> values = to_doubles(actions);
  const int64_t width = actions.shape()[1];
  Array classes(DType::kInt64, {actions.rows()});
  for (int64_t row = 0; row < actions.rows(); ++row) {
    const auto choice = std::span(values).subspan(row * width, width);
    const auto hot = std::ranges::find(choice, 1);
    if (hot == choice.end() || std::ranges::count(choice, 0) != width - 1) return actions;
    classes.values<int64_t>()[row] = hot - choice.begin();
  }
  return classes;
}

bool starts_with_zeros(const Arrays& column) {
  return std::ranges::all_of(column, [](const auto& part) {
    return std::ranges::all_of(to_doubles(slice_rows(part.second, 0, 1)), std::logical_not());
  });
}

[[noreturn]] void refuse_as_dreamers() {
  throw InputError(
      "it has Dreamer's names, but is not one episode that starts with a reset. If each row's "
      "action follows its observation, set data.columns.actions=action. Otherwise split the file "
      "into episodes in Python, and pass them to reverie.DataSet");
}

}  // namespace

bool is_dreamer(const NpzFile& file, const DataConfig& config) {
  const auto is_next = [](const std::string& name) {
    return name.find("next") != std::string::npos || name.starts_with("new_");
  };
  return file.has("action") && file.has("reward") &&
         (file.has("discount") || file.has("is_first")) &&
         std::ranges::none_of(file.columns(), is_next) && !config.columns.contains("actions");
}

void read_dreamer(NpzFile& file, const ReadContext& reading) {
  const int64_t rows = file.rows("action");
  if (rows < 2 || file.has("id") || file.has("stepid")) refuse_as_dreamers();
  refuse_column_map(reading.config);
  const EpisodeColumns names{"observation", "action", "reward"};
  Source source = episode_source("Dreamer", names);
  source.normalized = true;
  std::map<std::string, Arrays> columns;
  std::map<std::string, bool> is_set_at_end;
  for (const std::string& name : file.columns()) {
    if (name == names.actions || name == names.rewards) {
      const Arrays all = file.read(name, rows);
      if (!starts_with_zeros(all)) refuse_as_dreamers();
      columns[name] = slice_rows(all, 1, rows);
    } else if (std::ranges::count(kDreamersFlags, name) > 0) {
      std::vector<double> flags = table_of({{name, file.read(name, rows)}}, {}).numbers(name, rows);
      if (name == "discount") std::ranges::transform(flags, flags.begin(), std::logical_not());
      if (std::count(flags.begin() + 1, flags.end() - 1, 1) > 0) refuse_as_dreamers();
      is_set_at_end[name] = flags.back() == 1;
    } else if (starts_with_any(name, {"log_", "logprob"})) {
      source.unused_columns.push_back(name);
    } else {
      add_parts(columns[names.observations], name, file.read(name, rows));
    }
  }
  for (auto& [key, actions] : columns[names.actions]) actions = without_one_hot(actions);
  // Prefer `is_terminal`, because some wrappers also set the discount to 0 at a time limit.
  const bool terminated = is_set_at_end[file.has("is_terminal") ? "is_terminal" : "discount"];
  reading.submit([=, table = table_of(std::move(columns), {})] {
    EpisodeFragment episode = episode_of(table, names, /*has_final_observation=*/true);
    episode.end(terminated, Done::kTermination);
    return Block{.source = source, .fragments = {episode}};
  });
}

}  // namespace reverie::data
