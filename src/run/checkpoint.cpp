#include "run/checkpoint.h"

#include <nlohmann/json.hpp>

#include "core/checksum.h"
#include "core/config_io.h"
#include "core/errors.h"
#include "core/safetensors.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormatVersion = 2;
constexpr size_t kLargestManifest = 16 << 20;
constexpr std::string_view kManifest = "manifest.json";

Path file_of(const Path& folder, const std::string& part) {
  return folder / (part + ".safetensors");
}

int64_t checksum_of_manifest(Json manifest) {
  manifest.erase("checksum");
  const std::string text = manifest.dump();
  return checksum(std::as_bytes(std::span(text)));
}

std::optional<double> number_or_null(const Json& manifest, const char* key) {
  const Json value = manifest.value(key, Json());
  return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

Plan plan_of(const Manifest& manifest) {
  return {for_this_machine(manifest.config),
          {.spaces = manifest.spaces, .layouts = manifest.layouts}};
}

}  // namespace

void save_checkpoint(const Path& folder, const Plan& plan, const Counters& counters,
                     std::optional<double> merit, const Parts& parts) {
  Json manifest = {
      {"format_version", kFormatVersion}, {"env_steps", counters.env_steps},
      {"updates", counters.updates},      {"iterations", counters.iterations},
      {"seconds", counters.seconds},      {"eval_return", or_null(counters.eval_return)},
      {"merit", or_null(merit)},          {"spaces", plan.spaces},
      {"layouts", plan.layouts},          {"config", config_to_json(plan.config)}};
  const Path partial = Path(folder) += ".partial";
  try {
    fs::create_directories(partial);
    for (const auto& [name, arrays] : parts) {
      write_safetensors(file_of(partial, name), arrays);
      manifest["parts"][name] = checksum_of(arrays);
    }
    manifest["checksum"] = checksum_of_manifest(manifest);
    write_file(partial / kManifest, manifest.dump(2) + "\n");
    rename_durably(partial, folder);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    throw;
  }
}

Manifest::Manifest(Path checkpoint) : folder(std::move(checkpoint)) {
  const Path path = folder / kManifest;
  try {
    const Json json = Json::parse(read_file(path, kLargestManifest));
    check_format_version(path, json.at("format_version"), kFormatVersion);
    config = config_from_json(json.at("config"), path.string());
    spaces = json.at("spaces");
    if (json.contains("layouts")) layouts = json["layouts"];
    counters = {.env_steps = json.at("env_steps"),
                .updates = json.at("updates"),
                .iterations = json.at("iterations"),
                .updates_due = json.at("updates"),
                .seconds = json.at("seconds"),
                .eval_return = number_or_null(json, "eval_return")};
    counters.trained_steps = static_cast<double>(counters.updates * config.batch_slots());
    counters.earning_steps =
        static_cast<double>(counters.iterations * config.num_envs * config.rollout_fragment_length);
    if (json["format_version"] == 1) {
      merit = counters.eval_return;
      checksums_ = {{"weights", std::nullopt}, {"optimizer", std::nullopt}};
      return;
    }
    merit = number_or_null(json, "merit");
    for (const auto& [part, sum] : json.at("parts").items()) checksums_[part] = sum.get<int64_t>();
    is_intact = json.at("checksum") == checksum_of_manifest(json);
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", path.string(), error.what());
  }
}

void Manifest::verify(const std::string& part, const Arrays& arrays) const {
  const auto expected = checksums_.find(part);
  const bool matches = expected != checksums_.end() &&
                       (!expected->second || expected->second == checksum_of(arrays));
  if (is_intact && matches) return;
  throw InputError("{} is damaged: it fails its checksum",
                   (is_intact ? file_of(folder, part) : folder / kManifest).string());
}

Arrays Manifest::read(const std::string& part) const {
  if (is_intact && !checksums_.contains(part)) return {};
  Arrays arrays = read_safetensors(file_of(folder, part));
  verify(part, arrays);
  return arrays;
}

void Manifest::load_weights(Agent& agent) const {
  const Path path = file_of(folder, "weights");
  const Arrays weights = read_safetensors(path);
  within(path.string() + " does not fit the model", [&] { agent.load_weights(weights); });
  verify("weights", weights);
}

Checkpoint::Checkpoint(const Path& folder) : manifest(folder), plan(plan_of(manifest)) {
  // Checked first, so that a wrong manifest cannot ask for a model of any size.
  const Path weights = file_of(folder, "weights");
  std::error_code missing;
  if (fs::file_size(weights, missing) < plan.parameters.total() * sizeof(float)) {
    throw InputError("{} is damaged, or does not fit its manifest: it has too few values",
                     weights.string());
  }
  if (missing) throw InputError("cannot read {}: {}", weights.string(), missing.message());
  agent = plan.make_agent();
  manifest.load_weights(*agent);
}

bool is_checkpoint(const Path& folder) { return fs::exists(folder / kManifest); }

}  // namespace reverie
