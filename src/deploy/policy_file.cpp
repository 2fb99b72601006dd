#include "deploy/policy_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/safetensors.h"
#include "deploy/acting_graph.h"
#include "deploy/graph.h"

namespace reverie::deploy {
namespace {

constexpr int64_t kFormatVersion = 2;

constexpr std::array<std::string_view, 3> kModeNames = {"evaluate", "deterministic",
                                                        "explore"};  // As Mode.

std::string extension_of(const Path& file) { return lowercase(file.extension().string()); }

std::string description_of(const PolicySpec& spec) {
  const auto or_null = [](const auto& optional) { return optional ? Json(*optional) : Json(); };
  return Json{{"format_version", kFormatVersion},
              {"mode", mode_name(spec.mode)},
              {"layouts", spec.layouts},
              {"spaces", spec.spaces},
              {"symlog", or_null(spec.scaling.symlog)},
              {"pixel_range", or_null(spec.scaling.pixel_range)},
              {"spares_classes", spec.scaling.spares_classes},
              {"normalized_actions", spec.normalized_actions},
              {"is_dreamer", spec.has_world_model},
              {"categoricals", spec.categoricals},
              {"bounds_actions", spec.bounds_actions},
              {"actor_unimix", spec.actor_unimix},
              {"dreams", spec.dreams},
              {"pools", spec.pools},
              {"uses_relu", spec.uses_relu}}
      .dump();
}

PolicySpec spec_from(const Json& json, Arrays weights) {
  PolicySpec spec{.mode = mode_named("mode", json.at("mode")),
                  .layouts = json.at("layouts"),
                  .spaces = json.at("spaces"),
                  .normalized_actions = json.at("normalized_actions"),
                  .has_world_model = json.at("is_dreamer"),
                  .categoricals = json.at("categoricals"),
                  .bounds_actions = json.at("bounds_actions"),
                  .actor_unimix = json.at("actor_unimix"),
                  .dreams = json.at("format_version") == 1 || json.at("dreams"),
                  .pools = json.at("pools"),
                  .uses_relu = json.at("uses_relu"),
                  .weights = std::move(weights)};
  spec.scaling.spares_classes = json.at("spares_classes");
  if (!json.at("symlog").is_null()) spec.scaling.symlog = json["symlog"].get<bool>();
  if (!json.at("pixel_range").is_null())
    spec.scaling.pixel_range = json["pixel_range"].get<std::pair<double, double>>();
  return spec;
}

std::string checksum_of_policy(const std::string& description, const Arrays& weights) {
  return std::to_string(checksum(std::as_bytes(std::span(description)), checksum_of(weights)));
}

PolicySpec checked_spec(const Path& file, Metadata& metadata, Arrays weights) try {
  if (!metadata.contains("policy"))
    throw InputError("{} is not a policy; `reverie export` makes one from a run", file.string());
  const Json description = Json::parse(metadata["policy"]);
  check_format_version(file, description.at("format_version"), kFormatVersion);
  if (metadata["checksum"] != checksum_of_policy(metadata["policy"], weights)) {
    throw InputError("{} is damaged: it fails its checksum", file.string());
  }
  return spec_from(description, std::move(weights));
} catch (const Json::exception&) {
  throw InputError("{} is damaged: its description is malformed", file.string());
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

std::string encode_policy(const PolicySpec& spec) {
  const std::string description = description_of(spec);
  return encode_safetensors(
      spec.weights,
      {{"policy", description}, {"checksum", checksum_of_policy(description, spec.weights)}});
}

void write_policy(const Path& file, const PolicySpec& spec, std::optional<uint64_t> seed) {
  check_policy_extension(file);
  if (extension_of(file) == ".onnx")
    return write_file(file,
                      encode_onnx(acting_graph(spec), {{"policy", description_of(spec)}}, seed));
  if (seed) throw InputError("a seed applies only to an .onnx file; seed a Policy with reset()");
  write_file(file, encode_policy(spec));
}

PolicySpec decode_policy(std::string_view bytes) {
  Metadata metadata;
  Arrays weights = decode_safetensors(bytes, metadata);
  return checked_spec("the pickle", metadata, std::move(weights));
}

PolicySpec read_policy(const Path& file) {
  if (is_directory(file) || extension_of(file) == ".onnx") {
    throw InputError("got '{}'; expected a .safetensors file, as `reverie export` writes",
                     file.string());
  }
  Metadata metadata;
  Arrays weights = read_safetensors(file, metadata);
  return checked_spec(file, metadata, std::move(weights));
}

}  // namespace reverie::deploy
