#include "spaces/gym_space.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace reverie {
namespace {

GymSpace layout_of(const Space& space) {
  GymSpace layout;
  for (const auto& [key, field] : space) {
    GymLeaf leaf = field.is_discrete() ? GymLeaf::discrete(field.classes)
                                       : GymLeaf::box(field.dtype, field.shape);
    leaf.reading = field.is_discrete() ? "one-hot" : field.is_image() ? "image" : "vector";
    if (field.is_mask()) leaf.reading = "mask";
    if (!field.low.empty()) {
      leaf.low.assign(field.low.begin(), field.low.end());
      leaf.high.assign(field.high.begin(), field.high.end());
    }
    layout[key] = leaf;
  }
  return layout;
}

/// Reads bounds from JSON, where null stands for `infinity`.
std::vector<double> bounds_from(const Json& json, double infinity) {
  std::vector<double> bounds;
  for (const Json& bound : json) bounds.push_back(bound.is_null() ? infinity : bound.get<double>());
  return bounds;
}

GymSpace layout_from(const Json& json) {
  GymSpace layout;
  for (const auto& [key, leaf] : json.items()) {
    layout[key] = {.kind = leaf.at("kind"),
                   .dtype = dtype_named(leaf.at("dtype")),
                   .shape = leaf.at("shape"),
                   .low = bounds_from(leaf.at("low"), -HUGE_VAL),
                   .high = bounds_from(leaf.at("high"), HUGE_VAL),
                   .reading = leaf.value("reading", ""),
                   .order = leaf.value("order", Shape())};
  }
  return layout;
}

Json layout_to_json(const GymSpace& layout) {
  Json json = Json::object();
  for (const auto& [key, leaf] : layout) {
    json[key] = {{"kind", leaf.kind},   {"dtype", name_of(leaf.dtype)},
                 {"shape", leaf.shape}, {"low", leaf.low},
                 {"high", leaf.high},   {"reading", leaf.reading},
                 {"order", leaf.order}};
    // An observation's bounds are used only if all elements share them. Per-element bounds are not
    // saved, because they would be very long for a large image.
    if (leaf.kind == GymLeaf::Kind::kBox && !leaf.reading.empty() &&
        leaf.low.size() + leaf.high.size() > 2) {
      json[key]["low"] = json[key]["high"] = Json::array({nullptr});
    }
  }
  return json;
}

}  // namespace

GymLeaf GymLeaf::box(DType dtype, Shape shape) {
  const bool bytes = dtype == DType::kUint8;
  return {.dtype = dtype,
          .shape = std::move(shape),
          .low = {bytes ? 0 : -HUGE_VAL},
          .high = {bytes ? 255 : HUGE_VAL}};
}

GymLeaf GymLeaf::discrete(int64_t classes, int64_t start) {
  const auto first = static_cast<double>(start);
  return {.kind = Kind::kDiscrete,
          .dtype = DType::kInt64,
          .low = {first},
          .high = {first + static_cast<double>(classes) - 1}};
}

GymSpaces layouts_of(const Spaces& spaces) {
  GymSpaces layouts{.observation = layout_of(spaces.observation),
                    .action = layout_of(spaces.action)};
  for (auto& [key, leaf] : layouts.action) leaf.reading.clear();
  return layouts;
}

void to_json(Json& json, const GymSpaces& layouts) {
  json = {{"observation", layout_to_json(layouts.observation)},
          {"action", layout_to_json(layouts.action)},
          {"nesting", layouts.nesting}};
}

void from_json(const Json& json, GymSpaces& layouts) {
  layouts = {.observation = layout_from(json.at("observation")),
             .action = layout_from(json.at("action")),
             .nesting = json.value("nesting", "")};
}

}  // namespace reverie
