#include "spaces/fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/errors.h"
#include "base/rows.h"
#include "base/text.h"

namespace reverie {
namespace {

/// Returns whether a leaf becomes discrete fields. Action leaves have no `reading`, so their kind
/// decides.
bool is_one_hot(const GymLeaf& leaf) {
  return leaf.reading.empty() ? leaf.kind != GymLeaf::Kind::kBox : leaf.reading == "one-hot";
}

/// Returns the key of the field for one element of a discrete leaf. Indices are zero-padded, so
/// that the keys sort in element order.
std::string element_key(const std::string& key, const GymLeaf& leaf, int64_t element) {
  if (leaf.shape.empty()) return key;
  return fmt::format("{}/{:0{}}", key, element,
                     std::to_string(element_count(leaf.shape) - 1).size());
}

struct ImageAxes {
  explicit ImageAxes(const GymLeaf& leaf) : channels_first(leaf.reading == "image_channels_first") {
    Shape shape = leaf.shape;
    if (shape.size() == 2) shape.insert(channels_first ? shape.begin() : shape.end(), 1);
    if (shape.size() == 3) shape = stacked(1, shape);
    if (shape.size() != 4)
      throw InputError("a part of shape {} cannot be read as an image", leaf.shape);
    frames = shape[0];
    channels = shape[channels_first ? 1 : 3];
    arranged = {shape[channels_first ? 2 : 1], shape[channels_first ? 3 : 2], frames * channels};
  }

  bool channels_first;
  int64_t frames;
  int64_t channels;
  Shape arranged;  // [height, width, channels]; stacked frames become extra channels.
};

/// Returns the field for a leaf that is not one-hot.
Field field_of(const GymLeaf& leaf) {
  const int64_t size = element_count(leaf.shape);
  if (leaf.reading == "vector") return Field::vector(size);
  if (leaf.reading == "mask") return {.dtype = DType::kBool, .shape = {size}};
  if (leaf.reading.empty()) {
    Field action = Field::vector(size);
    for (int64_t i = 0; i < size; ++i) {
      action.low.push_back(static_cast<float>(leaf.least(i)));
      action.high.push_back(static_cast<float>(leaf.most(i)));
    }
    return action;
  }
  if (leaf.reading != "image" && leaf.reading != "image_channels_first") {
    throw InputError(
        "obs_keys: got {}; expected vector, image, image_channels_first, mask or ignore",
        excerpt(leaf.reading));
  }
  const bool bytes = leaf.dtype == DType::kUint8;
  Field image{.dtype = bytes ? DType::kUint8 : DType::kFloat32, .shape = ImageAxes(leaf).arranged};
  const double range = leaf.high[0] - leaf.low[0];
  if (leaf.low.size() + leaf.high.size() == 2 && range > 0 && range < 1e6 &&
      (!bytes || range != 255)) {
    image.low = {static_cast<float>(leaf.low[0])};
    image.high = {static_cast<float>(leaf.high[0])};
  }
  return image;
}

/// Returns the index in the leaf of each of the field's elements. Empty if the order is the same.
Shape order_of(const GymLeaf& leaf) {
  if (!leaf.reading.starts_with("image")) return leaf.order;
  const ImageAxes axes(leaf);
  Shape order;
  if (axes.frames == 1 && !axes.channels_first) return order;
  const int64_t pixels = axes.arranged[0] * axes.arranged[1];
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t layer = 0; layer < axes.arranged[2]; ++layer) {
      const auto [frame, channel] = std::div(layer, axes.channels);
      order.push_back(axes.channels_first ? layer * pixels + pixel
                                          : (frame * pixels + pixel) * axes.channels + channel);
    }
  }
  return order;
}

Shape inverse(const Shape& order) {
  Shape places(order.size());
  for (size_t i = 0; i < order.size(); ++i) places[order[i]] = static_cast<int64_t>(i);
  return places;
}

Array rearranged(Array array, const Shape& order, const Shape& shape) {
  array.reshape(stacked(array.rows(), shape));
  if (order.empty()) return array;
  with_values(array, [&]<class T>(std::span<T> values) {
    for (size_t first = 0; first < values.size(); first += order.size()) {
      const std::vector<T> row(&values[first], &values[first] + order.size());
      for (size_t i = 0; i < order.size(); ++i) values[first + i] = row[order[i]];
    }
  });
  return array;
}

std::string usual_reading(const std::string& key, const GymLeaf& leaf, int64_t least_image_values) {
  if (key == "action_mask" || key.ends_with("/action_mask")) return "mask";
  if (leaf.kind == GymLeaf::Kind::kDiscrete) return "one-hot";
  const Shape& shape = leaf.shape;
  if (element_count(shape) < least_image_values) return "vector";
  const size_t rank = shape.size();
  if (rank == 2 && std::ranges::min(shape) >= 16) return "image";
  if (rank != 3 && rank != 4) return "vector";
  const bool channels_first = shape[rank - 3] < shape[rank - 1];
  if (std::min(shape[rank - 2], shape[rank - (channels_first ? 1 : 3)]) < 5) return "vector";
  return channels_first ? "image_channels_first" : "image";
}

Space space_of(const GymSpace& layout) {
  Space space;
  for (const auto& [key, leaf] : layout) {
    for (const FieldSource& source : fields_of(key, leaf)) space[source.key] = source.field;
  }
  return space;
}

}  // namespace

std::vector<FieldSource> fields_of(const std::string& key, const GymLeaf& leaf) {
  if (!is_one_hot(leaf)) return {{.key = key, .field = field_of(leaf), .order = order_of(leaf)}};
  std::vector<FieldSource> fields(element_count(leaf.shape));
  for (int64_t i = 0; i < std::ssize(fields); ++i) {
    fields[i] = {.key = element_key(key, leaf, i),
                 .field = Field::discrete(std::llround(leaf.most(i) - leaf.least(i)) + 1),
                 .order = {i}};
  }
  return fields;
}

GymSpace bounded(GymSpace action, const std::optional<std::pair<double, double>>& action_bounds) {
  const auto is_open = [](double bound) { return std::abs(bound) >= kPlaceholderBound; };
  auto boxes = action | std::views::filter(
                            [](auto& entry) { return entry.second.kind == GymLeaf::Kind::kBox; });
  const auto open = std::ranges::find_if(boxes, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.low, is_open) ||
           std::ranges::any_of(entry.second.high, is_open);
  });
  const bool narrows = open == boxes.end();
  if (!action_bounds) {
    if (narrows) return action;
    throw InputError(
        "the action '{}' is unbounded, or has bounds beyond ±{:g}; set action_bounds=[low,high]",
        open->first, kPlaceholderBound);
  }
  const auto [least, most] = *action_bounds;
  if (boxes.empty())
    throw InputError("action_bounds is for continuous actions, and there are none");
  for (auto& [key, leaf] : boxes) {
    for (double& low : leaf.low) low = narrows || is_open(low) ? std::max(low, least) : low;
    for (double& high : leaf.high) high = narrows || is_open(high) ? std::min(high, most) : high;
    for (int64_t i = 0; i < element_count(leaf.shape); ++i) {
      if (leaf.least(i) > leaf.most(i))
        throw InputError("action_bounds leaves no room for the action '{}'", key);
    }
  }
  return action;
}

void choose_readings(GymSpace& layout, const std::map<std::string, std::string>& choices,
                     int64_t least_image_values) {
  for (auto& [key, leaf] : layout) leaf.reading = usual_reading(key, leaf, least_image_values);
  for (const auto& [name, choice] : choices) {
    const std::string prefix = name + "/";
    const auto is_under = [&](const auto& entry) {
      return (entry.first + "/").starts_with(prefix);
    };
    auto covered = layout | std::views::filter(is_under);
    if (covered.empty())
      throw InputError("obs_keys: there is no '{}' among {}", name, std::views::keys(layout));
    for (auto& [key, leaf] : covered) leaf.reading = trim(choice, "\"");
  }
  for (auto& [key, leaf] : layout) {
    if (element_count(leaf.shape) == 0) leaf.reading = "ignore";
  }
}

Spaces spaces_of(const GymSpaces& layouts) {
  Spaces spaces{.observation = space_of(layouts.observation), .action = space_of(layouts.action)};
  if (spaces.observation.empty())
    throw InputError("no part of the observation is left to read; check obs_keys");
  int64_t choices = 0;
  for (const auto& [key, field] : spaces.action) choices += field.classes;
  if (std::ranges::count_if(std::views::values(spaces.observation), &Field::is_mask) > 1)
    throw InputError("the observation has several masks; choose one with obs_keys");
  for (const auto& [key, field] : spaces.observation) {
    if (!field.is_mask() || field.width() == choices) continue;
    throw InputError(
        "the mask '{0}' has {1} entries, but the actions have {2} discrete choices; "
        "set obs_keys.{0}=vector to read it as a vector observation",
        key, field.width(), choices);
  }
  return spaces;
}

GymSpaces without_ignored(GymSpaces layouts) {
  std::erase_if(layouts.observation,
                [](const auto& entry) { return entry.second.reading == "ignore"; });
  return layouts;
}

Arrays to_fields(const GymSpace& layout, const Arrays& values) {
  Arrays fields;
  for (const auto& [key, leaf] : layout) {
    const Array& array = values.at(key);
    if (!is_one_hot(leaf)) {
      const Field field = field_of(leaf);
      fields[key] = rearranged(cast(array, field.dtype), order_of(leaf), field.shape);
      continue;
    }
    const std::vector<double> numbers = to_doubles(array);
    const int64_t width = element_count(leaf.shape);
    for (int64_t i = 0; i < width; ++i) {
      Array& classes = fields[element_key(key, leaf, i)] = Array(DType::kInt64, {array.rows()});
      for (int64_t row = 0; row < array.rows(); ++row) {
        // Each file was checked against its own space, which may differ from the first file's.
        const double value = numbers[row * width + i];
        if (value < leaf.least(i) || value > leaf.most(i)) {
          throw InputError("the data's files disagree on the discrete values of '{}': one holds {}",
                           key, value);
        }
        classes.values<int64_t>()[row] = std::llround(value - leaf.least(i));
      }
    }
  }
  return fields;
}

Arrays from_fields(const GymSpace& layout, const Arrays& fields) {
  Arrays values;
  for (const auto& [key, leaf] : layout) {
    if (!is_one_hot(leaf)) {
      values[key] =
          rearranged(cast(fields.at(key), leaf.dtype), inverse(order_of(leaf)), leaf.shape);
      continue;
    }
    std::vector<Array> elements;
    for (int64_t i = 0; i < element_count(leaf.shape); ++i) {
      Array& classes = elements.emplace_back(fields.at(element_key(key, leaf, i)));
      for (int64_t& value : classes.values<int64_t>()) value += std::llround(leaf.least(i));
    }
    values[key] = rearranged(join_columns(elements), {}, leaf.shape);
  }
  return values;
}

void ActionConversion::operator()(const GymSpace& layout, Arrays& actions) const {
  for (const auto& [key, leaf] : layout) {
    if (leaf.kind != GymLeaf::Kind::kBox) continue;
    const std::span<double> values =
        (actions[key] = cast(actions[key], DType::kFloat64)).values<double>();
    const size_t width = element_count(leaf.shape);
    for (size_t i = 0; i < values.size(); ++i) {
      const double middle = (leaf.most(i % width) + leaf.least(i % width)) / 2;
      const double reach = leaf.most(i % width) - middle;
      double& value = values[i];
      if (from_normalized) value = middle + value * reach;
      if (clip) value = std::clamp(value, middle - std::abs(reach), middle + std::abs(reach));
      if (to_normalized) value = reach == 0 ? 0 : (value - middle) / reach;
    }
  }
}

}  // namespace reverie
