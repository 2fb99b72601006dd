#include "data/formats/minari.h"

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/columns.h"
#include "data/formats/formats.h"
#include "data/formats/spaces.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormatVersion = 2;
constexpr const char* kVersionKey = "reverie_format_version";
constexpr const char* kUnitsKey = "reverie_action_units";
constexpr const char* kRewardsKey = "reverie_has_rewards";
constexpr const char* kInferredKey = "reverie_spaces_are_inferred";
constexpr std::string_view kHdf5File = "main_data.hdf5";

bool is_data_folder(const Path& folder) {
  return fs::exists(folder / kHdf5File) ||
         (fs::exists(folder / "metadata.json") && fs::is_directory(folder / "0"));
}

std::vector<Path> entries(const Path& folder, bool (*wanted)(const Path&)) {
  std::vector<Path> paths;
  std::ranges::copy_if(fs::directory_iterator(folder), std::back_inserter(paths), wanted);
  std::ranges::sort(paths, natural_less);
  return paths;
}

bool is_episode(const Path& path) {
  return fs::is_directory(path) && trim(path.filename().string(), "0123456789").empty();
}

bool is_part(const Path& path) { return path.filename().string().starts_with("part-"); }

}  // namespace

Json write_metadata(const WriterOptions& options) {
  const GymSpaces& layouts = options.layouts;
  return {{"observation_space", to_minari_space(layouts.observation, kObservation)},
          {"action_space", to_minari_space(layouts.action, kAction)},
          {kVersionKey, kFormatVersion},
          {kRewardsKey, options.has_rewards},
          {kInferredKey, options.has_inferred_spaces},
          {kUnitsKey, options.action_units}};
}

void read_metadata(const Json& metadata, Source& source) try {
  if (metadata.contains(kVersionKey))
    check_format_version("it", metadata[kVersionKey], kFormatVersion);
  if (metadata.contains("env_spec") && metadata["env_spec"].is_string())
    source.env = text_in(metadata["env_spec"].get<std::string>(), "id");
  if (metadata.contains(kRewardsKey)) source.has_rewards = metadata[kRewardsKey];
  if (metadata.contains(kUnitsKey) && metadata[kUnitsKey] != "unknown") {
    source.normalized = metadata[kUnitsKey] == "normalized";
    source.units = Units::kRecorded;
  }
  if (metadata.contains(kInferredKey) && metadata[kInferredKey] == true) return;
  if (!metadata.contains("observation_space") || !metadata.contains("action_space")) return;
  source.layouts = {.observation = from_minari_space(metadata["observation_space"], kObservation),
                    .action = from_minari_space(metadata["action_space"], kAction)};
} catch (const Json::exception&) {
  throw InputError("its metadata is malformed");
}

void check_episode_count(const Json& metadata, int64_t found) {
  if (!metadata.contains("total_episodes") || metadata["total_episodes"] == found) return;
  throw InputError("it is incomplete: its metadata counts {} episodes, but there are {}",
                   excerpt(metadata["total_episodes"].dump()), found);
}

Json minari_metadata(const Path& folder) {
  if (!fs::exists(folder / "metadata.json")) return {};
  const std::string text = read_file(folder / "metadata.json", kLargestCell);
  return within("metadata.json", [&] { return parse_json(text); });
}

bool is_minari(const Path& folder) {
  return is_data_folder(folder) || is_data_folder(folder / "data");
}

void read_minari(const Path& folder, const ReadContext& reading) {
  const Path data = is_data_folder(folder) ? folder : folder / "data";
  if (fs::exists(data / kHdf5File)) return read_hdf5(data / kHdf5File, reading);
  refuse_column_map(reading.config);
  const Json metadata = minari_metadata(data);
  Source source{.format = "Minari"};
  read_metadata(metadata, source);
  const std::vector<Path> episodes = entries(data, is_episode);
  check_episode_count(metadata, std::ssize(episodes));
  for (const Path& episode : episodes) {
    reading.submit([source, files = entries(episode, is_part), name = episode.filename().string()] {
      return Block{.source = source,
                   .fragments = {read_arrow_episode(files, {.holder = "episode " + name})}};
    });
  }
}

}  // namespace reverie::data
