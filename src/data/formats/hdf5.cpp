// A Minari HDF5 file has one group per episode. A D4RL file has one long dataset per column, and a
// d3rlpy file has one dataset per column and episode. All HDF5 calls happen on the reader's thread;
// the submitted tasks only check the values and split them into fragments.
#include "data/formats/hdf5.h"

#include <algorithm>
#include <memory>

#include "data/codecs/cell.h"
#include "data/codecs/images.h"
#include "data/codecs/numbers.h"
#include "data/formats/formats.h"
#include "data/formats/minari.h"
#include "data/limits.h"
#include "data/table.h"

namespace reverie::data {
namespace {

constexpr size_t kMostDatasets = 4096;  // Per column. Groups can form cycles.

/// Collects a column's datasets into `found`, keyed by their paths.
void find_datasets(const Hdf5Node& node, const std::string& path, Datasets& found,
                   size_t& visited) {
  if (++visited > kMostDatasets || std::ranges::count(path, '/') > kDeepest) {
    throw InputError("it has over {} parts, or nests more than {} deep", kMostDatasets, kDeepest);
  }
  if (!node.is_group()) {
    if (path.empty() && node.holds_text()) throw InputError("it is text");
    found.emplace(path, node);
    return;
  }
  constexpr std::string_view kTupleItem = "_index_";
  for (const std::string& name : node.names()) {
    const std::string key = name.starts_with(kTupleItem) ? name.substr(kTupleItem.size()) : name;
    find_datasets(node.child(name), join_path(path, key), found, visited);
  }
}

/// Reads a whole dataset, and decodes any images in it. JPEG files are stored as blobs, or as the
/// rows of a matrix if they all have the same length.
Array read_whole(const Hdf5Node& dataset, bool is_image) {
  if (dataset.holds_text()) return text_part({dataset.shape()[0]});
  std::vector<std::string> files;
  if (dataset.holds_blobs()) {
    files = dataset.read_blobs();
  } else {
    Array values = dataset.read(0, dataset.shape()[0]);
    if (!is_image || values.shape().size() != 2 || values.dtype() != DType::kUint8) return values;
    for (int64_t row = 0; row < values.rows(); ++row) {
      files.emplace_back(reinterpret_cast<const char*>(values.row(row).data()),
                         values.row(row).size());
    }
  }
  return stack_cells(std::ssize(files),
                     [&](int64_t row) -> Arrays { return {{"", decode_image(files[row])}}; })[""];
}

Table read_episode(const Hdf5Node& episode, const std::string& name, const Source& source) {
  const auto is_image = [&](const std::string& column, const std::string& key) {
    if (!source.layouts || column != "observations") return false;
    const GymSpace& layout = source.layouts->observation;
    const auto leaf = layout.find(key.empty() ? kObservation : key);
    return leaf != layout.end() && leaf->second.shape.size() >= 2;
  };
  std::map<std::string, Arrays> columns;
  for (const std::string column : kEpisodeColumns) {
    in_column(column, [&] {
      for (const auto& [key, dataset] : datasets_of(episode, column)) {
        columns[column][key] = read_whole(dataset, is_image(column, key));
      }
    });
  }
  return table_of(std::move(columns), {.holder = name});
}

void read_episodes(const Hdf5Node& root, const std::vector<std::string>& names, Json metadata,
                   const ReadContext& reading) {
  if (metadata.is_null()) {  // Minari 0.4 stores the metadata in the HDF5 file itself.
    for (const char* key : {"observation_space", "action_space"}) {
      if (const auto text = root.text_attribute(key)) metadata[key] = *text;
    }
  }
  Source source{.format = "Minari"};
  read_metadata(metadata, source);
  check_episode_count(metadata, std::ssize(names));
  for (const std::string& name : names) {
    const Table table = within(name, [&] { return read_episode(root.child(name), name, source); });
    reading.submit([table, source, has_final = !root.child(name).has_attribute(kLacksFinal)] {
      return Block{.source = source,
                   .fragments = {whole_episode(table, /*padded=*/false, has_final)}};
    });
  }
}

/// A flat file's columns, all of one length.
struct FlatFile {
  FlatFile(const Hdf5Node& root, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      in_column(name, [&] {
        for (const auto& [key, dataset] : columns[name] = datasets_of(root, name)) {
          const Shape shape = dataset.shape();
          if (name == names[0]) rows = shape[0];
          if (shape[0] != rows) throw InputError("ragged: it has {} rows, not {}", shape[0], rows);
          row_bytes += checked_bytes({shape.begin() + 1, shape.end()}, sizeof(float), kLargestStep);
        }
      });
    }
  }

  std::map<std::string, Arrays> read(int64_t begin, int64_t end) const {
    std::map<std::string, Arrays> values;
    for (const auto& [name, datasets] : columns) {
      for (const auto& part : datasets) {
        values[name][part.first] = in_column(name, [&] {
          return part.second.holds_text() ? text_part({end - begin}) : part.second.read(begin, end);
        });
      }
    }
    return values;
  }

  std::map<std::string, Datasets> columns;
  int64_t rows = 0;
  int64_t row_bytes = 1;
};

void read_flat(const Hdf5Node& root, const ReadContext& reading) {
  const Columns columns(root.names(), reading.config);
  const FlatFile file(root, columns.used());
  submit_steps("D4RL", columns, {.count = file.rows, .bytes_each = file.row_bytes}, reading,
               std::bind_front(&FlatFile::read, &file));
}

/// Reads a d3rlpy version 2 dump, whose datasets have names such as `actions_3`, or
/// `observations_3_0` for a Tuple. Episodes have no final observation. An episode that is not
/// `terminated` was truncated.
void read_d3rlpy(const Hdf5Node& root, const ReadContext& reading) {
  refuse_column_map(reading.config);
  const std::vector<std::string> names = root.names();
  const std::set<std::string> present(names.begin(), names.end());
  const auto integer = [&](const std::string& name) {
    return in_column(name, [&] { return root.child(name).read_integer(); });
  };
  const auto whole = [&](const std::string& name) {
    return in_column(name, [&] { return read_whole(root.child(name), /*is_image=*/false); });
  };
  for (int64_t i = 0, count = integer("num_episodes"); i < count; ++i) {
    std::map<std::string, Arrays> columns;
    for (const std::string column : {"observations", "actions", "rewards"}) {
      const std::string name = fmt::format("{}_{}", column, i);
      for (int item = 0; present.contains(fmt::format("{}_{}", name, item)); ++item)
        columns[column][std::to_string(item)] = whole(fmt::format("{}_{}", name, item));
      if (!columns.contains(column)) columns[column][""] = whole(name);
    }
    const Table table = table_of(std::move(columns), {.holder = fmt::format("episode {}", i)});
    reading.submit([table, terminated = integer(fmt::format("terminated_{}", i)) != 0] {
      EpisodeFragment episode = episode_of(table, {}, /*has_final_observation=*/false);
      episode.end(terminated, Done::kTermination);
      return Block{.source = {.format = "d3rlpy"}, .fragments = {std::move(episode)}};
    });
  }
}

}  // namespace

Datasets datasets_of(const Hdf5Node& group, const std::string& column) {
  Datasets found;
  size_t visited = 0;
  find_datasets(group.child(column), "", found, visited);
  if (found.empty()) throw InputError("it has no numbers");
  return found;
}

void read_hdf5(const Path& file, const ReadContext& reading) {
  const Hdf5Node root = Hdf5Node::open(file);
  if (is_robomimic(root)) return read_robomimic(root, reading);
  std::vector<std::string> episodes = root.names();
  if (std::ranges::count(episodes, "num_episodes") > 0 &&
      std::ranges::count(episodes, "actions_0") > 0)
    return read_d3rlpy(root, reading);
  std::erase_if(episodes, [](const std::string& name) {
    return !name.starts_with("episode_") ||
           name.find_first_not_of("0123456789", 8) != std::string::npos;
  });
  if (episodes.empty()) return read_flat(root, reading);
  refuse_column_map(reading.config);
  read_episodes(root, episodes, minari_metadata(file.parent_path()), reading);
}

}  // namespace reverie::data
