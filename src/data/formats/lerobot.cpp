// LeRobot stores a table of steps in `data`. Camera frames are either cells of that table or
// separate videos. The table is submitted in pieces of a few megabytes, so this reader never holds
// all frames of a long episode at once.
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>

#include "base/yaml.h"
#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/codecs/video.h"
#include "data/formats/arrow.h"
#include "data/formats/formats.h"
#include "data/formats/lerobot_meta.h"

namespace reverie::data {
namespace {

constexpr int64_t kPieceBytes = 8 << 20;

/// Adds LeRobot's defaults to `data.columns`: observation.images.top becomes the part "images/top".
DataConfig with_lerobots_columns(DataConfig config, const LeRobotMeta& meta) {
  constexpr std::string_view kPrefix = "observation.";
  Json parts = Json::object();
  for (const auto& [name, feature] : meta.features) {
    if (!name.starts_with(kPrefix) || feature.type == "string") continue;
    std::string key = name.substr(kPrefix.size());
    if (key.starts_with("images.")) key[key.find('.')] = '/';
    parts[key] = name;
  }
  if (!parts.empty()) config.columns.try_emplace("obs", inline_yaml(parts));
  if (meta.features.contains("action")) config.columns.try_emplace("actions", "action");
  return config;
}

/// Maps the observation keys of LeRobot's environments to the keys in its data sets.
std::map<std::string, std::string> env_keys_of(const Columns::Parts& observation) {
  std::map<std::string, std::string> keys = {
      {kObservation, "state"}, {"agent_pos", "state"}, {"pixels", "image"}};
  for (const std::string& key : std::views::keys(observation)) {
    if (key.starts_with("images/")) keys["pixels" + key.substr(key.find('/'))] = key;
  }
  return keys;
}

/// Consecutive rows of one episode.
struct Piece {
  ArrowFile::Batch rows;
  Origin origin;
  int64_t episode;
  int64_t first_frame;
  std::map<std::string, Arrays> frames;  // Decoded video frames, by camera.
  bool is_last = false;
};

struct Layout {
  Block decode(const Piece& piece) const {
    Table table = table_of(piece.rows, piece.origin);
    table.decode = [&, stored = table.decode](const std::string& name) {
      if (piece.frames.contains(name)) return piece.frames.at(name);
      Arrays column = stored(name);
      if (!column.contains("")) return column;
      // A feature of one number is stored without its axis.
      Array& values = column[""];
      if (values.shape().size() == 1 && is_floating(values.dtype()))
        values.reshape({values.rows(), 1});
      // Some data sets set the flag on the last two steps. Keep only the last.
      if (name == columns.done || name == columns.terminated || name == columns.truncated)
        std::fill_n(values.bytes().begin(),
                    values.bytes().size() - (piece.is_last ? values.row(0).size() : 0),
                    std::byte());
      return column;
    };
    Block block{.source = source, .fragments = cut_into_fragments(table, columns)};
    for (EpisodeFragment& fragment : block.fragments) {
      fragment.id = fmt::format("{}\n{}", folder.string(), piece.episode);
      fragment.start = piece.first_frame + fragment.origin.number(0) - piece.origin.first;
    }
    EpisodeFragment& last = block.fragments.back();
    last.truncated = last.truncated || (piece.is_last && !last.terminated && !last.done);
    return block;
  }

  Path folder;
  Columns columns;
  Source source;
};

class LeRobotReader {
 public:
  LeRobotReader(const Path& folder, const ReadContext& reading) : meta_(folder), reading_(reading) {
    const auto names = std::views::keys(meta_.features);
    const Columns columns({names.begin(), names.end()},
                          with_lerobots_columns(reading.config, meta_));
    Source source = source_of("LeRobot", columns);
    source.is_table = false;  // Each piece says where in its episode it starts.
    source.env_keys = env_keys_of(columns.observation);
    std::erase_if(source.unused_columns, [](const std::string& name) {
      return name == "index" || name == "timestamp" || name == "task_index";
    });
    layout_ = std::make_shared<Layout>(Layout{folder, columns, source});

    int64_t row_bytes = 1;
    for (const std::string& name : columns.used()) {
      const LeRobotMeta::Feature& feature = meta_.features.at(name);
      (feature.type == "video" ? cameras_ : stored_).insert(name);
      row_bytes += in_column(name, [&] { return checked_bytes(feature.shape, 1, kLargestStep); });
    }
    most_rows_ = kPieceBytes / row_bytes + 1;
  }

  void read() {
    for (const Path& file : parquet_files_in(layout_->folder / "data")) {
      const std::string name = file.lexically_relative(layout_->folder);
      int64_t first = 0;
      within(name, [&] {
        ArrowFile::open(file).read(stored_, [&](const ArrowFile::Batch& batch) {
          cut(batch, name, first);
          first += batch->num_rows();
        });
      });
    }
    std::string warning;
    if (std::ssize(episodes_) != meta_.episodes) {
      warning = fmt::format("{} holds {} of the {} episodes that its meta/info.json counts.",
                            layout_->folder.string(), episodes_.size(), meta_.episodes);
    }
    submit_waiting(/*is_last=*/true, warning);
  }

 private:
  void cut(const ArrowFile::Batch& batch, const std::string& file, int64_t first) {
    const Table table = table_of(batch, {.first = first});
    const int64_t rows = batch->num_rows();
    const std::vector<double> episodes = table.numbers("episode_index", rows);
    const std::vector<double> frames = table.numbers("frame_index", rows);
    for (int64_t begin = 0, end = 1; begin < rows; begin = end++) {
      while (end < std::min(rows, begin + most_rows_) && episodes[end] == episodes[begin] &&
             frames[end] == frames[end - 1] + 1)
        ++end;
      add({.rows = batch->Slice(begin, end - begin),
           .origin = {.holder = file, .first = first + begin},
           .episode = std::llround(episodes[begin]),
           .first_frame = std::llround(frames[begin])});
    }
  }

  /// Submits the previous piece and holds this one back, because only the next piece shows whether
  /// the episode continues.
  void add(Piece piece) {
    const bool goes_on = waiting_ && waiting_->episode == piece.episode;
    const int64_t expected = goes_on ? waiting_->first_frame + waiting_->rows->num_rows() : 0;
    if (piece.first_frame != expected && (goes_on || !cameras_.empty())) {
      Origin{.first = piece.origin.first}.blame(
          0, "frame_index", fmt::format("it is {}, but should be {}", piece.first_frame, expected));
    }
    if (!goes_on && !episodes_.insert(piece.episode).second) {
      Origin{.first = piece.origin.first}.blame(
          0, "episode_index", fmt::format("episode {} comes a second time", piece.episode));
    }
    submit_waiting(/*is_last=*/!goes_on);
    if (!goes_on) videos_.clear();
    for (const std::string& camera : cameras_) piece.frames[camera] = frames_of(camera, piece);
    waiting_ = std::move(piece);
  }

  Arrays frames_of(const std::string& camera, const Piece& piece) try {
    if (!videos_.contains(camera)) {
      const auto [file, start] = meta_.clip(camera, piece.episode);
      videos_.try_emplace(camera, file, start, meta_.fps);
    }
    return stack_cells(piece.rows->num_rows(),
                       [&](int64_t) -> Arrays { return {{"", videos_.at(camera).next()}}; });
  } catch (const InputError& error) {
    throw InputError(
        "episode {}, camera '{}': {}; data.columns.obs can leave that camera out, as in "
        "'data.columns.obs={{state: observation.state}}'",
        piece.episode, excerpt(camera), error.what());
  }

  void submit_waiting(bool is_last, const std::string& warning = "") {
    if (!waiting_) return;
    waiting_->is_last = is_last;
    reading_.submit([layout = layout_, piece = std::move(*waiting_), warning] {
      Block block = layout->decode(piece);
      block.source.warning = warning;
      return block;
    });
  }

  LeRobotMeta meta_;
  const ReadContext& reading_;
  std::shared_ptr<const Layout> layout_;
  std::set<std::string> stored_ = {"episode_index", "frame_index"};
  std::set<std::string> cameras_;
  int64_t most_rows_ = 0;
  std::set<int64_t> episodes_;
  std::map<std::string, Video> videos_;
  std::optional<Piece> waiting_;
};

}  // namespace

void read_lerobot(const Path& folder, const ReadContext& reading) {
  LeRobotReader(folder, reading).read();
}

}  // namespace reverie::data
