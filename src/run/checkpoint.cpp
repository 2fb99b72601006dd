#include "run/checkpoint.h"

#include <nlohmann/json.hpp>

#include "core/config_io.h"
#include "core/errors.h"
#include "core/machine.h"
#include "core/safetensors.h"

namespace reverie {
namespace {

constexpr int64_t kFormatVersion = 1;
constexpr size_t kLargestManifest = 16 << 20;
constexpr std::string_view kManifest = "manifest.json";
constexpr std::string_view kWeights = "weights.safetensors";
constexpr std::string_view kOptimizer = "optimizer.safetensors";

Plan read_plan(const Path& path) {
  try {
    const Json manifest = Json::parse(read_file(path, kLargestManifest));
    check_format_version(path, manifest.at("format_version"), kFormatVersion);
    Config config = config_from_json(manifest.at("config"), path.string());
    config.threads = std::min(config.threads.value_or(1), usable_cores());
    return {config, {.spaces = manifest.at("spaces")}};
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace

Scalars Counters::totals() const {
  return {{"env_steps", env_steps},
          {"updates", updates},
          {"iterations", iterations},
          {"seconds", seconds}};
}

void save_checkpoint(const Path& folder, const Plan& plan, const Counters& counters,
                     const Agent& agent, bool with_optimizer) {
  const Json manifest = {
      {"format_version", kFormatVersion},
      {"env_steps", counters.env_steps},
      {"updates", counters.updates},
      {"iterations", counters.iterations},
      {"seconds", counters.seconds},
      {"eval_return", counters.eval_return ? Json(*counters.eval_return) : Json()},
      {"spaces", plan.spaces},
      {"config", config_to_json(plan.config)}};
  const Path partial = Path(folder) += ".partial";
  std::filesystem::create_directories(partial);
  write_safetensors(partial / kWeights, agent.weights());
  if (with_optimizer) write_safetensors(partial / kOptimizer, agent.optimizer_state());
  write_file(partial / kManifest, manifest.dump(2) + "\n");
  std::filesystem::rename(partial, folder);
}

Checkpoint load_checkpoint(const Path& folder) {
  Checkpoint checkpoint{.plan = read_plan(folder / kManifest)};
  const Arrays weights = read_safetensors(folder / kWeights);
  try {
    // Checked first, so that a wrong manifest cannot ask for a model of any size.
    int64_t stored = 0;
    for (const auto& [name, array] : weights) stored += element_count(array.shape());
    if (stored < checkpoint.plan.parameters.total()) throw InputError("it has too few values");
    checkpoint.agent = checkpoint.plan.make_agent();
    checkpoint.agent->load_weights(weights);
  } catch (const InputError& error) {
    throw InputError("{} does not fit its manifest: {}", (folder / kWeights).string(),
                     error.what());
  }
  return checkpoint;
}

bool is_checkpoint(const Path& folder) { return std::filesystem::exists(folder / kManifest); }

}  // namespace reverie
