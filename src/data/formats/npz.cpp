#include "data/formats/npz.h"

#include <ranges>

#include "data/codecs/numbers.h"
#include "data/formats/formats.h"
#include "data/formats/minari.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

/// It grows as the bytes come, so a header's false claim allocates nothing.
std::string take_exactly(const Lines::Fill& fill, int64_t count) {
  std::string bytes;
  while (std::ssize(bytes) < count) {
    const size_t done = bytes.size();
    bytes.resize(std::min<size_t>(count, done + kBlockBytes));
    bytes.resize(done + fill(std::span(bytes).subspan(done)));
    if (bytes.size() == done) throw InputError("it is cut off");
  }
  return bytes;
}

/// With Minari's names, and an observation more than it has steps.
bool is_one_episode(NpzFile& file) {
  return file.has("observations") && file.has("actions") &&
         file.rows("observations") - 1 == file.rows("actions");
}

void read_one_episode(NpzFile& file, const ReadContext& reading) {
  refuse_column_map(reading.config);
  std::map<std::string, Arrays> columns;
  Source source{.format = "NumPy", .has_rewards = file.has("rewards")};
  for (const std::string& name : file.columns()) {
    if (std::ranges::count(kEpisodeColumns, name) > 0) {
      columns[name] = file.read(name, file.rows(name));
    } else if (name != kLacksFinal) {
      source.unused_columns.push_back(name);
    }
  }
  columns.try_emplace("rewards", Arrays{{"", Array(DType::kFloat32, {file.rows("actions")})}});
  reading.submit(
      [source, table = table_of(std::move(columns), {}), has_final = !file.has(kLacksFinal)] {
        return Block{.source = source,
                     .fragments = {whole_episode(table, /*padded=*/false, has_final)}};
      });
}

void read_npz_table(NpzFile& file, const ReadContext& reading) {
  const Columns columns(file.columns(), reading.config);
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
      if (!part.file) part.file.emplace(std::bind_front(take_exactly, archive_.open(part.entry)));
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

void read_npz(const ZipFile& archive, const ReadContext& reading) {
  NpzFile file(archive);
  if (is_imitation(file)) return read_imitation(file, reading);
  if (is_stable_baselines(file)) return read_stable_baselines(file, reading);
  if (is_dreamer(file)) return read_dreamer(file, reading);
  is_one_episode(file) ? read_one_episode(file, reading) : read_npz_table(file, reading);
}

}  // namespace reverie::data
