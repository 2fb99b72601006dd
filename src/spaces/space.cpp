#include "spaces/space.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace reverie {
namespace {

constexpr int64_t kLargestSize = 65536;

/// Returns the sizes in "<prefix>4x5x6", or an empty shape if `text` has another form.
Shape sizes_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return {};
  Shape sizes;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data() + prefix.size();; ++at) {
    int64_t size = 0;
    at = std::from_chars(at, end, size).ptr;
    if (size < 1 || size > kLargestSize) return {};
    sizes.push_back(size);
    if (at == end) return sizes;
    if (*at != 'x') return {};
  }
}

Field parse_observation(std::string_view text) {
  if (const Shape n = sizes_after("discrete:", text); n.size() == 1) return Field::discrete(n[0]);
  const Shape n = sizes_after("", text);
  if (n.size() == 1) return Field::vector(n[0]);
  if (n.size() == 2 || n.size() == 3) return Field::image(n[0], n[1], n.size() == 3 ? n[2] : 1);
  throw InputError(
      "--obs: got '{}'; give a length (3), an image (64x64x3) or discrete:16, with "
      "sizes from 1 to {}",
      excerpt(text), kLargestSize);
}

Field parse_action(std::string_view text) {
  if (const Shape n = sizes_after("discrete:", text); n.size() == 1) return Field::discrete(n[0]);
  if (const Shape n = sizes_after("box:", text); n.size() == 1) {
    return Field::bounded(std::vector(n[0], -1.0F), std::vector(n[0], 1.0F));
  }
  throw InputError("--actions: got '{}'; give discrete:N or box:N, with N from 1 to {}",
                   excerpt(text), kLargestSize);
}

Json space_to_json(const Space& space) {
  Json json = Json::object();
  for (const auto& [key, field] : space) {
    json[key] = {{"dtype", name_of(field.dtype)}, {"shape", field.shape}};
    if (field.is_discrete()) json[key]["classes"] = field.classes;
    if (!field.low.empty()) json[key].update({{"low", field.low}, {"high", field.high}});
  }
  return json;
}

Space space_from_json(const Json& json) {
  Space space;
  for (const auto& [key, field] : json.items()) {
    space[key] = {.dtype = dtype_named(field.at("dtype")),
                  .shape = field.at("shape"),
                  .classes = field.value("classes", int64_t{0}),
                  .low = field.value("low", std::vector<float>()),
                  .high = field.value("high", std::vector<float>())};
  }
  return space;
}

}  // namespace

Field Field::discrete(int64_t classes) { return {.dtype = DType::kInt64, .classes = classes}; }

int64_t Field::width() const { return is_discrete() ? classes : element_count(shape); }

Field Field::vector(int64_t length) { return {.shape = {length}}; }

Field Field::bounded(std::vector<float> low, std::vector<float> high) {
  return {.shape = {std::ssize(low)}, .low = std::move(low), .high = std::move(high)};
}

Field Field::image(int64_t height, int64_t width, int64_t channels) {
  return {.dtype = DType::kUint8, .shape = {height, width, channels}};
}

Spaces Spaces::of(Field observation, Field action) {
  return {.observation = {{kObservation, std::move(observation)}},
          .action = {{kAction, std::move(action)}}};
}

Spaces parse_spaces(std::string_view observation, std::string_view action) {
  return Spaces::of(parse_observation(observation), parse_action(action));
}

Arrays allocate(const Space& space, int64_t rows) {
  Arrays arrays;
  for (const auto& [key, field] : space) {
    arrays.emplace(key, Array(field.dtype, stacked(rows, field.shape)));
  }
  return arrays;
}

size_t byte_size(const Space& space) {
  size_t total = 0;
  for (const auto& [key, field] : space) total += element_count(field.shape) * size_of(field.dtype);
  return total;
}

std::string fault_in(const Array& values, const Field& field) {
  const auto is_finite = [](float x) { return std::isfinite(x); };
  if (field.dtype == DType::kFloat32 && !std::ranges::all_of(values.values<float>(), is_finite))
    return "holds NaN or infinity";
  if (!field.is_discrete()) return "";
  for (const int64_t x : values.values<int64_t>()) {
    if (x < 0 || x >= field.classes)
      return fmt::format("holds {}, but its discrete values are 0 to {}", x, field.classes - 1);
  }
  return "";
}

std::string describe(const Field& field) {
  if (field.is_discrete()) return fmt::format("one of {}", field.classes);
  if (field.is_mask()) return fmt::format("a mask of {}", field.width());
  std::string text = fmt::format("{} {}{}", fmt::join(field.shape, "x"), name_of(field.dtype),
                                 field.is_image() ? " image" : "");
  if (field.low.empty()) return text;
  return fmt::format("{} in [{}, {}]", text, std::ranges::min(field.low),
                     std::ranges::max(field.high));
}

std::string describe(const Space& space) {
  std::vector<std::string> parts;
  for (const auto& [key, field] : space) {
    parts.push_back(space.size() == 1 ? describe(field) : key + ": " + describe(field));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

void to_json(Json& json, const Spaces& spaces) {
  json = {{"observation", space_to_json(spaces.observation)},
          {"action", space_to_json(spaces.action)}};
}

void from_json(const Json& json, Spaces& spaces) {
  spaces = {.observation = space_from_json(json.at("observation")),
            .action = space_from_json(json.at("action"))};
}

}  // namespace reverie
