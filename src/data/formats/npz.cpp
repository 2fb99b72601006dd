#include "data/formats/npz.h"

#include <ranges>

#include "data/codecs/numbers.h"
#include "data/formats/formats.h"
#include "data/formats/minari.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

/// Reads exactly `count` bytes. The buffer grows as bytes arrive, so a false size in a header
/// cannot cause a large allocation.
std::string take_exactly(const Lines::Fill& fill, int64_t count) {
  std::string bytes;
  while (std::ssize(bytes) < count) {
    const size_t done = bytes.size();
    bytes.resize(std::min<size_t>(count, done + kBlockBytes));
    bytes.resize(done + fill(std::span(bytes).subspan(done)));
    if (bytes.size() == done) throw InputError("it is truncated");
  }
  return bytes;
}

/// Returns whether the file has one more observation than actions, as when a loop saves the reset's
/// observation and then every step of one episode.
bool is_one_episode(NpzFile& file, const Columns& columns) {
  const std::vector<std::string> seen = names_in(columns.observation);
  const std::vector<std::string> taken = names_in(columns.action);
  return seen.size() == 1 && taken.size() == 1 && columns.next_observation.empty() &&
         file.rows(seen[0]) - 1 == file.rows(taken[0]);
}

void read_one_episode(NpzFile& file, const Columns& columns, const ReadContext& reading) {
  const EpisodeColumns names{names_in(columns.observation)[0], names_in(columns.action)[0],
                             columns.reward.value_or("")};
  const int64_t steps = file.rows(names.actions);
  std::map<std::string, Arrays> values;
  for (const std::string& name : columns.used()) {
    if (!values.contains(name)) values[name] = file.read(name, file.rows(name));
  }
  Source source = episode_source("NumPy", names);
  source.unused_columns = columns.unused;
  std::erase(source.unused_columns, kLacksFinal);
  reading.submit([=, table = table_of(std::move(values), {}), has_final = !file.has(kLacksFinal)] {
    EpisodeFragment episode = episode_of(table, names, /*has_final_observation=*/true);
    const auto ends = [&](const std::optional<std::string>& name) {
      const std::vector<double> flags = name ? table.flags(*name, steps) : std::vector{0.0};
      if (const auto end = std::ranges::find(flags, 1); end < flags.end() - 1) {
        table.origin.blame(end - flags.begin(), name.value_or(""),
                           "an episode ends here, but a file with one more observation than "
                           "actions must hold a single episode");
      }
      return flags.back() == 1;
    };
    episode.terminated = ends(columns.terminated);
    episode.truncated = ends(columns.truncated);
    if (ends(columns.done) && !episode.terminated && !episode.truncated) {
      // If there is also a flag for one kind of ending, `done` means the other kind.
      episode.end(true, columns.terminated  ? Done::kCutOff
                        : columns.truncated ? Done::kTermination
                                            : Done::kEither);
    }
    if (!has_final) episode.observation = slice_rows(episode.observation, 0, steps);
    return Block{.source = source, .fragments = {std::move(episode)}};
  });
}

void read_own_npz(NpzFile& file, const ReadContext& reading) {
  const Columns columns(file.columns(), reading.config);
  if (is_one_episode(file, columns)) return read_one_episode(file, columns, reading);
  const std::vector<std::string> used = columns.used();
  const std::set<std::string> names(used.begin(), used.end());
  int64_t rows = 0;
  int64_t row_bytes = 1;
  for (const std::string& name : names) {
    rows = std::max(rows, file.rows(name));
    row_bytes += file.row_bytes(name);
  }
  submit_steps("NumPy", columns, {.count = rows, .bytes_each = row_bytes}, reading,
               [&](int64_t begin, int64_t end) {
                 std::map<std::string, Arrays> values;
                 for (const std::string& name : names) values[name] = file.read(name, end - begin);
                 return values;
               });
}

}  // namespace

NpzFile::NpzFile(ZipFile archive) : archive_(std::move(archive)) {
  for (const std::string& entry : archive_.names()) {
    const std::string name = entry.ends_with(".npy") ? entry.substr(0, entry.size() - 4) : entry;
    const size_t slash = name.find('/');
    columns_[name.substr(0, slash)][slash == std::string::npos ? "" : name.substr(slash + 1)] = {
        .entry = entry};
  }
}

void NpzFile::for_parts(const std::string& column, const auto& use) {
  in_column(column, [&] {
    if (!has(column)) throw InputError("it is missing");
    for (auto& [key, part] : columns_.at(column)) {
      if (!part.file)
        part.file.emplace(std::bind_front(take_exactly, part.fill = archive_.open(part.entry)));
      if (part.file->shape().empty()) throw InputError("it is one number, not a list of steps");
      use(key, *part.file);
    }
  });
}

std::vector<std::string> NpzFile::columns() const {
  const auto names = std::views::keys(columns_);
  return {names.begin(), names.end()};
}

int64_t NpzFile::rows(const std::string& column) {
  int64_t most = 0;
  for_parts(column, [&](auto&, const NpyFile& file) { most = std::max(most, file.shape()[0]); });
  return most;
}

int64_t NpzFile::row_bytes(const std::string& column) {
  int64_t bytes = 0;
  for_parts(column, [&](auto&, const NpyFile& file) {
    bytes += checked_bytes({file.shape().begin() + 1, file.shape().end()}, 4, kLargestStep);
  });
  return bytes;
}

Arrays NpzFile::read(const std::string& column, int64_t count) {
  Arrays parts;
  for_parts(column, [&](const std::string& key, NpyFile& file) { parts[key] = file.read(count); });
  return parts;
}

std::vector<double> NpzFile::numbers(const std::string& column) {
  const int64_t count = rows(column);
  if (count == 0) return {};
  return table_of({{column, read(column, count)}}, {}).numbers(column, count);
}

void NpzFile::check_ends() const {
  const auto check = [](const Part& part) {
    if (!part.file || part.file->rows_read() == 0) return;
    if (const int64_t rows = part.file->shape()[0]; part.file->rows_read() < rows)
      throw InputError("ragged: it has {} rows, not {}", rows, part.file->rows_read());
    // libzip verifies an entry's checksum only when a read reaches the end of the entry.
    if (char spare = 0; part.fill({&spare, 1}) > 0) throw InputError("it is damaged");
  };
  for (const auto& column : columns_)
    in_column(column.first,
              [&] { std::ranges::for_each(std::views::values(column.second), check); });
}

void read_npz(const ZipFile& archive, const ReadContext& reading) {
  NpzFile file(archive);
  const auto read = is_imitation(file)                 ? read_imitation
                    : is_stable_baselines(file)        ? read_stable_baselines
                    : is_dreamer(file, reading.config) ? read_dreamer
                                                       : read_own_npz;
  read(file, reading);
  file.check_ends();
}

}  // namespace reverie::data
