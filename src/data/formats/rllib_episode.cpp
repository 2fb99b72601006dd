#include "data/formats/formats.h"

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/spaces.h"
#include "data/table.h"

namespace reverie::data {
namespace {

/// Reads one number, which RLlib may have written as a native number or as a NumPy scalar.
double number_of(const Json& value) {
  const Arrays cell = cell_of(value);
  if (cell.size() != 1 || cell.begin()->second.size() != 1) throw InputError("expected one number");
  return to_doubles(cell.begin()->second)[0];
}

int64_t count_of(const Json& value) {
  const double count = number_of(value);
  if (count >= 0 && count < 0x1p53) return static_cast<int64_t>(count);
  throw InputError("{} is not a number of steps", count);
}

/// A finalized buffer holds whole arrays, in the Dicts and Tuples of its space.
Arrays whole_arrays(const Json& data) {
  if (!data.is_structured() || data.contains("nd")) return column_of(data);
  Arrays column;
  for (const auto& [name, part] : data.items()) add_parts(column, name, whole_arrays(part));
  return column;
}

/// Returns a buffer's values, without the lookback steps that repeat the previous chunk.
Arrays read_buffer(const Json& buffer) {
  Arrays column =
      (number_of(buffer.at("finalized")) != 0 ? whole_arrays : column_of)(buffer.at("data"));
  const int64_t lookback = count_of(buffer.at("lookback"));
  for (auto& [key, array] : column)
    array = slice_rows(array, std::min(lookback, array.rows()), array.rows());
  return column;
}

std::optional<EpisodeFragment> piece_of(const Json& episode, const std::string& row) {
  const int64_t start = count_of(episode.at("t_started"));
  const int64_t steps = count_of(episode.at("t")) - start;
  if (steps == 0) return std::nullopt;  // The recorder may save an episode that has just begun.
  const Table table{
      .origin = {.holder = row, .unit = "step"},
      .decode = [&](const std::string& name) { return read_buffer(episode.at(name)); }};
  const Json& id = episode.at("id_");
  return EpisodeFragment{
      .observation = with_root(table.column("observations", steps + 1), kObservation),
      .action = with_root(table.column("actions", steps), kAction),
      .rewards = table.numbers("rewards", steps),
      .terminated = number_of(episode.at("is_terminated")) != 0,
      .truncated = number_of(episode.at("is_truncated")) != 0,
      .id = id.is_string() ? id.get<std::string>() : std::to_string(count_of(id)),
      .start = start,
      .origin = table.origin};
}

std::optional<GymSpaces> layouts_in(const Json& episode) {
  const Json observation = episode.value("_observation_space", Json());
  const Json action = episode.value("_action_space", Json());
  if (observation.is_null() || action.is_null()) return std::nullopt;
  return GymSpaces{.observation = from_rllib_space(observation, kObservation),
                   .action = from_rllib_space(action, kAction)};
}

}  // namespace

Block decode_episodes(const std::vector<std::string_view>& cells, int64_t first_row) {
  Block block{.source = {.format = "RLlib episodes", .normalized = true, .unique_ids = true}};
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string row = fmt::format("row {}", first_row + i);
    const std::string cell = row + ", column 'item'";
    try {
      const Json episode = within(cell, [&] { return parse_msgpack(cells[i]); });
      if (i == 0) block.source.layouts = within(cell, [&] { return layouts_in(episode); });
      if (auto fragment = piece_of(episode, row)) block.fragments.push_back(std::move(*fragment));
    } catch (const Json::exception&) {
      throw InputError("{}: it is not one of RLlib's single-agent episodes", cell);
    }
  }
  return block;
}

}  // namespace reverie::data
