#include "checkpoint/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/safetensors.h"
#include "config/config_io.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormatVersion = 2;
constexpr size_t kLargestManifest = 16 << 20;
constexpr std::string_view kManifest = "manifest.json";
constexpr std::array kParts = {"weights", "optimizer", "state"};

Path file_of(const Path& folder, const std::string& part) {
  return folder / (part + ".safetensors");
}

bool is_own_file(const Path& file) {
  return file.filename() == kManifest || std::ranges::any_of(kParts, [&](const char* part) {
           return file.filename() == file_of("", part);
         });
}

int64_t checksum_of_manifest(Json manifest) {
  manifest.erase("checksum");
  const std::string text = manifest.dump();
  return checksum(std::as_bytes(std::span(text)));
}

Json read_manifest(const Path& folder) {
  return Json::parse(read_file(folder / kManifest, kLargestManifest));
}

/// Builds a checkpoint in `partial`, then renames it to `folder`. `write_parts` writes the arrays.
void write_checkpoint(const Path& folder, const Path& partial, Json manifest,
                      const std::function<void()>& write_parts) try {
  fs::create_directories(partial);
  write_parts();
  manifest["checksum"] = checksum_of_manifest(manifest);
  write_file(partial / kManifest, manifest.dump(2) + "\n");
  rename_durably(partial, folder);
} catch (...) {
  erase_checkpoint(partial);
  throw;
}

}  // namespace

void save_checkpoint(const Path& folder, const Path& partial, const Contents& contents) {
  const auto& [run, task, spaces, layouts, counters, score, parts] = contents;
  const Path place = run.folder / kCheckpointsFolder / folder.filename();
  Json manifest = {{"format_version", kFormatVersion},
                   {"origin", Origin{.run_id = run.run_id, .folder = place}},
                   {"env_steps", counters.env_steps},
                   {"updates", counters.updates},
                   {"iterations", counters.iterations},
                   {"seconds", counters.seconds},
                   {"eval_return", or_null(counters.eval_return)},
                   {"merit", or_null(score)},
                   {"fingerprint", task.found},
                   {"spaces", spaces},
                   {"layouts", layouts},
                   {"config", config_to_json(task.config)}};
  if (counters.better_mode) manifest["explores"] = counters.better_mode == Mode::kExplore;
  for (const auto& [name, arrays] : parts) manifest["parts"][name] = checksum_of(arrays);
  write_checkpoint(folder, partial, manifest, [&] {
    for (const auto& [name, arrays] : contents.parts)
      write_safetensors(file_of(partial, name), arrays);
  });
}

void erase_checkpoint(const Path& folder) {
  std::error_code ignored;
  for (const Path& file : std::vector<Path>(fs::directory_iterator(folder, ignored), {})) {
    if (is_own_file(file) || file.filename().string().starts_with(kUnfinished))
      fs::remove(file, ignored);
  }
  fs::remove(folder, ignored);
}

Manifest::Manifest(Path checkpoint) : folder(std::move(checkpoint)) {
  const Path path = folder / kManifest;
  try {
    const Json json = read_manifest(folder);
    check_format_version(path, json.at("format_version"), kFormatVersion);
    if (json.at("checksum") != checksum_of_manifest(json))
      throw InputError("{} is damaged: it fails its checksum", path.string());
    origin = json.value("origin", Origin());
    config = stored_config(json.at("config"), path.string());
    found = json.value("fingerprint", Fingerprint());
    spaces = json.at("spaces");
    layouts = json.at("layouts");
    counters = {.env_steps = json.at("env_steps"),
                .updates = json.at("updates"),
                .iterations = json.at("iterations"),
                .seconds = json.at("seconds"),
                .eval_return = unless_null<double>(json.at("eval_return"))};
    if (json.contains("explores"))
      counters.better_mode = json["explores"].get<bool>() ? Mode::kExplore : Mode::kEvaluate;
    score = unless_null<double>(json.at("merit"));
    json.at("parts").get_to(checksums_);
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", path.string(), error.what());
  }
}

void Manifest::verify(const std::string& part, const Arrays& arrays) const {
  if (checksums_.contains(part) && checksums_.at(part) == checksum_of(arrays)) return;
  throw InputError("{} is damaged: it fails its checksum", file_of(folder, part).string());
}

Arrays Manifest::read(const std::string& part) const {
  if (!checksums_.contains(part)) return {};
  Arrays arrays = read_safetensors(file_of(folder, part));
  verify(part, arrays);
  return arrays;
}

void Manifest::check_holds(int64_t parameters) const {
  const Path path = file_of(folder, "weights");
  std::error_code missing;
  if (fs::file_size(path, missing) < parameters * sizeof(float))
    throw InputError("{} is damaged, or does not fit its manifest: too few values", path.string());
  if (missing) throw InputError("cannot read {}: {}", path.string(), missing.message());
}

void Manifest::load_weights(Agent& agent) const {
  const Path path = file_of(folder, "weights");
  const Arrays weights = read_safetensors(path);
  within(path.string() + " does not fit the model", [&] { agent.load_weights(weights); });
  verify("weights", weights);
}

bool Manifest::is_untouched() const try {
  const std::vector<Path> files(fs::directory_iterator(folder), {});
  return !fs::is_symlink(folder) && files.size() <= checksums_.size() + 1 &&
         std::ranges::all_of(files, is_own_file) && Manifest(folder).checksums_ == checksums_;
} catch (const std::runtime_error&) {
  return false;
}

void Manifest::copy_to(const Path& copy) const {
  if (is_taken(copy) && !(fs::is_directory(fs::symlink_status(copy)) && fs::is_empty(copy)))
    throw InputError("{} exists already; choose a new path", copy.string());
  Json manifest = read_manifest(folder);
  manifest["origin"] = Origin{.run_id = origin.run_id, .folder = fs::weakly_canonical(copy)};
  const Path partial = unfinished_name(copy.parent_path());
  write_checkpoint(copy, partial, manifest, [&] {
    for (const char* part : kParts) {
      if (checksums_.contains(part)) write_safetensors(file_of(partial, part), read(part));
    }
  });
}

bool is_checkpoint(const Path& folder) { return fs::exists(folder / kManifest); }

bool has_checkpoint_parts(const Path& folder) {
  std::error_code unreadable;
  return std::ranges::any_of(
      kParts, [&](const char* part) { return fs::exists(file_of(folder, part), unreadable); });
}

}  // namespace reverie
