// An episode as DreamerV1, DreamerV2 and dreamerv3-torch save it. Row 0 is the reset, and each
// later row has the action that led to its observation. Amounts are normalized, and a class is
// one-hot.
#include <algorithm>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/npz.h"

namespace reverie::data {
namespace {

/// The rows' classes if all are one-hot, and else the rows as they are.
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

}  // namespace

bool is_dreamer(const NpzFile& file) {
  const bool has_dreamers_flags = file.has("discount") || file.has("is_first");
  return file.has("action") && file.has("reward") && has_dreamers_flags;
}

void read_dreamer(NpzFile& file, const ReadContext& reading) {
  const int64_t rows = file.rows("action");
  const std::vector<double> firsts =
      file.has("is_first") ? file.numbers("is_first") : std::vector{1.0};
  if (file.has("id") || file.has("stepid") || firsts.empty() || firsts[0] != 1 ||
      std::ranges::count(firsts, 1) > 1) {
    throw InputError(
        "it has Dreamer's names, but is a piece of a replay, not one episode; cut it into episodes "
        "in Python, and give those to reverie.DataSet");
  }
  refuse_column_map(reading.config);
  const EpisodeColumns names{"observation", "action", "reward"};
  Source source = episode_source("Dreamer", names);
  source.normalized = true;
  std::map<std::string, Arrays> columns;
  for (const std::string& name : file.columns()) {
    if (name == names.actions || name == names.rewards) {
      columns[name] = slice_rows(file.read(name, rows), 1, rows);
    } else if (starts_with_any(name, {"log_", "logprob"})) {
      source.unused_columns.push_back(name);
    } else if (name != "discount" && name != "is_first" && name != "is_last" &&
               name != "is_terminal") {
      add_parts(columns[names.observations], name, file.read(name, rows));
    }
  }
  for (auto& [key, actions] : columns[names.actions]) actions = without_one_hot(actions);
  const auto ends_with = [&](const std::string& name, double value) {
    const std::vector<double> flags = file.numbers(name);
    return !flags.empty() && flags.back() == value;
  };
  // Some wrappers make the discount 0 at a time limit too.
  const bool terminated =
      file.has("is_terminal") ? ends_with("is_terminal", 1) : ends_with("discount", 0);
  reading.submit([=, table = table_of(std::move(columns), {})] {
    EpisodeFragment episode = episode_of(table, names, /*has_final_observation=*/true);
    episode.end(terminated, Done::kTermination);
    return Block{.source = source, .fragments = {episode}};
  });
}

}  // namespace reverie::data
