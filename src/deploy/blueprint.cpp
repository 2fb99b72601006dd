#include "deploy/blueprint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/checksum.h"
#include "core/errors.h"
#include "core/safetensors.h"
#include "deploy/acting.h"
#include "deploy/onnx.h"

namespace reverie::deploy {
namespace {

constexpr int64_t kFormatVersion = 1;

constexpr std::array<std::string_view, 3> kModeNames = {"evaluate", "deterministic",
                                                        "explore"};  // As Mode.

std::string extension_of(const Path& file) { return lowercase(file.extension().string()); }

std::string description_of(const Blueprint& blueprint) {
  const auto or_null = [](const auto& optional) { return optional ? Json(*optional) : Json(); };
  return Json{{"format_version", kFormatVersion},
              {"mode", mode_name(blueprint.mode)},
              {"layouts", blueprint.layouts},
              {"spaces", blueprint.spaces},
              {"symlog", or_null(blueprint.scaling.symlog)},
              {"pixel_range", or_null(blueprint.scaling.pixel_range)},
              {"spares_classes", blueprint.scaling.spares_classes},
              {"normalized_actions", blueprint.normalized_actions},
              {"is_dreamer", blueprint.has_world_model},
              {"categoricals", blueprint.categoricals},
              {"bounds_actions", blueprint.bounds_actions},
              {"actor_unimix", blueprint.actor_unimix},
              {"pools", blueprint.pools},
              {"uses_relu", blueprint.uses_relu}}
      .dump();
}

Blueprint blueprint_from(const Json& json, Arrays weights) {
  Blueprint blueprint{.mode = mode_named("mode", json.at("mode")),
                      .layouts = json.at("layouts"),
                      .spaces = json.at("spaces"),
                      .normalized_actions = json.at("normalized_actions"),
                      .has_world_model = json.at("is_dreamer"),
                      .categoricals = json.at("categoricals"),
                      .bounds_actions = json.at("bounds_actions"),
                      .actor_unimix = json.at("actor_unimix"),
                      .pools = json.at("pools"),
                      .uses_relu = json.at("uses_relu"),
                      .weights = std::move(weights)};
  blueprint.scaling.spares_classes = json.at("spares_classes");
  if (!json.at("symlog").is_null()) blueprint.scaling.symlog = json["symlog"].get<bool>();
  if (!json.at("pixel_range").is_null())
    blueprint.scaling.pixel_range = json["pixel_range"].get<std::pair<double, double>>();
  return blueprint;
}

std::string checksum_of_policy(const std::string& description, const Arrays& weights) {
  return std::to_string(checksum(std::as_bytes(std::span(description)), checksum_of(weights)));
}

}  // namespace

Mode mode_named(const std::string& argument, const std::string& name) {
  const auto* const found = std::ranges::find(kModeNames, name);
  if (found != kModeNames.end()) return static_cast<Mode>(found - kModeNames.begin());
  throw InputError("{}: got '{}'; expected evaluate, deterministic or explore", argument,
                   excerpt(name));
}

std::string_view mode_name(Mode mode) { return kModeNames.at(static_cast<size_t>(mode)); }

void check_policy_extension(const Path& file) {
  if (extension_of(file) == ".onnx" || extension_of(file) == ".safetensors") return;
  throw InputError("got '{}'; a policy is a .safetensors or an .onnx file", file.string());
}

void write_policy(const Path& file, const Blueprint& blueprint) {
  check_policy_extension(file);
  const std::string description = description_of(blueprint);
  Metadata metadata = {{"policy", description}};
  if (extension_of(file) == ".onnx")
    return write_file(file, encode_onnx(acting_graph(blueprint), metadata));
  metadata["checksum"] = checksum_of_policy(description, blueprint.weights);
  write_file(file, encode_safetensors(blueprint.weights, metadata));
}

Blueprint read_policy(const Path& file) try {
  if (is_directory(file) || extension_of(file) == ".onnx") {
    throw InputError("got '{}'; expected a .safetensors file, as `reverie export` writes",
                     file.string());
  }
  Metadata metadata;
  Arrays weights = read_safetensors(file, metadata);
  if (!metadata.contains("policy"))
    throw InputError("{} is not a policy; `reverie export` makes one from a run", file.string());
  const Json description = Json::parse(metadata["policy"]);
  check_format_version(file, description.at("format_version"), kFormatVersion);
  if (metadata["checksum"] != checksum_of_policy(metadata["policy"], weights)) {
    throw InputError("{} is damaged: it fails its checksum", file.string());
  }
  return blueprint_from(description, std::move(weights));
} catch (const Json::exception&) {
  throw InputError("{} is damaged: its description is malformed", file.string());
}

}  // namespace reverie::deploy
