#include "data/formats/lerobot_meta.h"

#include <arrow/record_batch.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/arrow.h"

namespace reverie::data {

LeRobotMeta::LeRobotMeta(Path folder) : folder_(std::move(folder)) {
  within("meta/info.json", [&] {
    try {
      const Json info = parse_json(read_file(folder_ / "meta/info.json", kLargestCell));
      const std::string version = info.at("codebase_version");
      if (!starts_with_any(version, {"v2.", "v3."}))
        throw InputError("it has LeRobot's version {}; only v2 and v3 are read", excerpt(version));
      shares_videos_ = version.starts_with("v3.");
      for (const auto& [name, feature] : info.at("features").items())
        features[name] = {.type = feature.at("dtype"), .shape = feature.at("shape")};
      episodes = info.at("total_episodes");
      fps = info.at("fps");
      episodes_a_chunk_ = info.value("chunks_size", 1000);
      if (info.value("video_path", Json()).is_string()) video_path_ = info["video_path"];
    } catch (const Json::exception& error) {
      throw InputError("it is malformed ({})", excerpt(error.what()));
    }
    if (fps <= 0 || episodes_a_chunk_ <= 0) throw InputError("fps or chunks_size is not positive");
  });
  for (const auto& [name, feature] : features) {
    if (shares_videos_ && feature.type == "video") read_places(name);
  }
}

void LeRobotMeta::read_places(const std::string& camera) {
  const auto own = [&](const char* name) { return fmt::format("videos/{}/{}", camera, name); };
  const std::array<std::string, 4> names = {"episode_index", own("chunk_index"), own("file_index"),
                                            own("from_timestamp")};
  const auto add = [&](const ArrowFile::Batch& batch) {
    const auto column = [&](int i) {
      return table_of(batch, {}).numbers(names[i], batch->num_rows());
    };
    const std::array columns = {column(0), column(1), column(2), column(3)};
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      places_[{camera, std::llround(columns[0][row])}] = {.chunk = std::llround(columns[1][row]),
                                                          .file = std::llround(columns[2][row]),
                                                          .start = columns[3][row]};
    }
  };
  for (const Path& file : parquet_files_in(folder_ / "meta/episodes")) {
    within(file.lexically_relative(folder_),
           [&] { ArrowFile::open(file).read({names.begin(), names.end()}, add); });
  }
}

LeRobotMeta::Clip LeRobotMeta::clip(const std::string& camera, int64_t episode) const try {
  if (shares_videos_ && !places_.contains({camera, episode}))
    throw InputError("meta/episodes does not say where the video of episode {} is", episode);
  const Place place = shares_videos_ ? places_.at({camera, episode}) : Place();
  // Python's format strings are valid for fmt too. Reject a huge field width, which is slow to pad.
  if (fnmatch("*:*[0-9][0-9][0-9][0-9]*", video_path_.c_str(), 0) == 0)
    throw fmt::format_error("too wide");
  std::array<char, 1024> name{};
  fmt::format_to_n(name.data(), name.size() - 1, fmt::runtime(video_path_),
                   fmt::arg("video_key", camera), fmt::arg("episode_index", episode),
                   fmt::arg("episode_chunk", episode / episodes_a_chunk_),
                   fmt::arg("chunk_index", place.chunk), fmt::arg("file_index", place.file));
  const Path inside = Path(name.data()).lexically_normal();
  if (inside.empty() || inside.is_absolute() || *inside.begin() == "..")
    throw InputError("the video_path of meta/info.json points outside the data set");
  if (std::error_code unreadable; !is_regular_file(folder_ / inside, unreadable))
    throw InputError("{:.200} is missing", inside.string());
  return {.file = folder_ / inside, .start = std::max(0.0, place.start - 0.25 / fps)};
} catch (const fmt::format_error&) {
  throw InputError("the video_path of meta/info.json is malformed");
}

std::vector<Path> parquet_files_in(const Path& folder) try {
  std::vector<Path> files;
  for (const Path& path : std::filesystem::recursive_directory_iterator(
           folder, std::filesystem::directory_options::follow_directory_symlink)) {
    if (path.extension() == ".parquet" && !path.filename().string().starts_with('.'))
      files.push_back(path);
  }
  std::ranges::sort(files, natural_less);
  return files;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError("cannot read {}: {}", error.path1().string(), error.code().message());
}

}  // namespace reverie::data
