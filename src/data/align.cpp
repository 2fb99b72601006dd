#include "data/fragment.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/images.h"
#include "data/codecs/numbers.h"
#include "spaces/fields.h"

namespace reverie::data {
namespace {

/// Finds a layout's leaves among a fragment's arrays, which may be split into parts differently.
class Matcher {
 public:
  Matcher(const Arrays& arrays, std::string root) : arrays_(arrays), root_(std::move(root)) {
    for (const auto& [key, array] : arrays) spare_.insert(key);
  }

  std::optional<Array> find(const std::string& key) {
    if (arrays_.contains(key)) return take(key);
    if (std::optional<Array> joined = join_under(key)) return joined;
    return tuple_item(key);
  }

  Array take(const std::string& key) {
    spare_.erase(key);
    return arrays_.at(key);
  }

  const std::set<std::string>& spare() const { return spare_; }

 private:
  /// Joins the arrays whose paths lie under `key`, since a mask may be stored in several parts.
  std::optional<Array> join_under(const std::string& key) {
    std::vector<std::string> names;
    for (const auto& [name, array] : arrays_) {
      if (name.starts_with(key + "/")) names.push_back(name);
    }
    if (names.empty()) return std::nullopt;
    std::ranges::sort(names, natural_less);
    std::vector<Array> parts;
    parts.reserve(names.size());
    for (const std::string& name : names) parts.push_back(take(name));
    return join_columns(parts);
  }

  /// Returns the Tuple item that `key` names from its parent's array. Files store a Tuple as a
  /// list, so a Tuple whose items all have the same shape was read as one array.
  std::optional<Array> tuple_item(const std::string& key) {
    const size_t slash = key.rfind('/');
    const std::string_view last = std::string_view(key).substr(slash + 1);
    int64_t index = -1;
    if (std::from_chars(last.begin(), last.end(), index).ptr != last.end() || index < 0)
      return std::nullopt;
    const std::string parent = slash == std::string::npos ? root_ : key.substr(0, slash);
    std::optional<Array> items = arrays_.contains(parent) ? take(parent) : tuple_item(parent);
    if (!items || items->shape().size() < 2 || index >= items->shape()[1]) return std::nullopt;
    Shape picked(items->rows());
    for (int64_t row = 0; row < items->rows(); ++row) picked[row] = row * items->shape()[1] + index;
    Shape flat = items->row_shape();
    flat[0] *= items->rows();
    items->reshape(flat);
    return take_rows(*items, picked);
  }

  const Arrays& arrays_;
  std::string root_;
  std::set<std::string> spare_;
};

bool fits(const Shape& stored, const Shape& wanted) {
  const auto squeezed = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  const bool is_flat = stored.size() == 1 && stored[0] == element_count(wanted);
  return is_flat || squeezed(stored) == squeezed(wanted);
}

void check_classes(const Array& array, const GymLeaf& leaf, const std::string& owner) {
  const std::vector<double> values = to_doubles(array);
  const int64_t width = element_count(leaf.shape);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const double least = leaf.least(i % width);
    const double most = leaf.most(i % width);
    if (values[i] == std::round(values[i]) && values[i] >= least && values[i] <= most) continue;
    throw RowError(i / width, fmt::format("it is {}, but {} has only the whole numbers {} to {}",
                                          values[i], owner, least, most));
  }
}

std::set<std::string> align(Arrays& arrays, const GymSpace& layout, const std::string& root,
                            const std::string& owner) {
  Matcher matcher(arrays, root);
  Arrays aligned;
  const auto is_read = [](const auto& entry) { return entry.second.reading != "ignore"; };
  const bool one_each = arrays.size() == 1 && std::ranges::count_if(layout, is_read) == 1;
  for (const auto& [key, leaf] : layout) {
    std::optional<Array> array = matcher.find(key);
    if (leaf.reading == "ignore") continue;
    if (!array && one_each) array = matcher.take(arrays.begin()->first);
    if (!array && key == kOfferedMask) {
      throw RowError(0, fmt::format("{} offers an action mask, and the data has none; "
                                    "set find_action_mask=false to train without the mask",
                                    owner));
    }
    if (!array) {
      throw RowError(
          0,
          fmt::format(
              "it has shape {}, without the part '{}' that {} has; name its column in data.columns",
              describe_shapes(arrays, 1), key, owner));
    }
    if (!fits(array->row_shape(), leaf.shape)) {
      throw RowError(0, fmt::format("it has shape {}, but the '{}' of {} has {}",
                                    array->row_shape(), key, owner, leaf.shape));
    }
    array->reshape(stacked(array->rows(), leaf.shape));
    if (leaf.kind != GymLeaf::Kind::kBox) check_classes(*array, leaf, owner);
    aligned[key] = std::move(*array);
  }
  std::set<std::string> spare = matcher.spare();
  arrays = std::move(aligned);
  return spare;
}

}  // namespace

std::set<std::string> remove_text(EpisodeFragment& fragment, const Source& source,
                                  const Config& config, const GymSpaces* env) {
  for (const auto& [key, array] : fragment.action) {
    if (is_text(array))
      fragment.origin.blame(0, source.action_column, fmt::format("'{}' is text", excerpt(key)));
  }
  const auto is_left_out = [&](const std::string& key) {
    if (env != nullptr)
      return !env->observation.contains(key) || env->observation.at(key).reading == "ignore";
    return std::ranges::any_of(config.obs_keys, [&](const auto& choice) {
      return choice.second == "ignore" && (key + "/").starts_with(choice.first + "/");
    });
  };
  std::set<std::string> keys;
  for (const auto& [key, array] : fragment.observation) {
    if (!is_text(array)) continue;
    if (!is_left_out(key) || keys.size() + 1 == fragment.observation.size()) {
      fragment.origin.blame(
          0, source.observation_column,
          fmt::format("'{0}' is text; store it as numbers, or set obs_keys.{0}=ignore",
                      excerpt(key)));
    }
    keys.insert(key);
  }
  for (const std::string& key : keys) fragment.observation.erase(key);
  return keys;
}

std::set<std::string> align(EpisodeFragment& fragment, const Source& source,
                            const GymSpaces& layouts, const std::string& owner) {
  for (const auto& [theirs, own] : source.env_keys) {
    Arrays& parts = fragment.observation;
    if (layouts.observation.contains(theirs) && !layouts.observation.contains(own) &&
        parts.contains(own) && !parts.contains(theirs))
      parts[theirs] = std::move(parts.extract(own).mapped());
  }
  const std::string* column = &source.observation_column;
  try {
    std::set<std::string> spare =
        align(fragment.observation, layouts.observation, kObservation, owner);
    column = &source.action_column;
    spare.merge(align(fragment.action, layouts.action, kAction, owner));
    return spare;
  } catch (const RowError& error) {
    fragment.origin.blame(error.row, *column, error.what());
  }
}

void resize(Arrays& observation, GymSpace& layout, const Config& config) {
  const Shape& size = config.data.image_size;
  bool has_images = false;
  for (auto& [key, array] : observation) {
    const std::string path = key + "/";
    auto choices = config.obs_keys;
    std::erase_if(choices, [&](auto& choice) { return !path.starts_with(choice.first + "/"); });
    GymSpace part = {{key, GymLeaf::box(array.dtype(), array.row_shape())}};
    choose_readings(part, choices, config.least_image_values);
    const std::string& reading = part[key].reading;
    const size_t axes = array.shape().size();
    if (!reading.starts_with("image") || axes < 3) continue;
    has_images = true;
    const bool ends_in_channels = reading == "image" && axes > 3;
    array = resized(array, axes - (ends_in_channels ? 3 : 2), size.front(), size.back());
    if (const auto leaf = layout.find(key); leaf != layout.end()) {
      leaf->second.shape = array.row_shape();
      leaf->second.low = {std::ranges::min(leaf->second.low)};
      leaf->second.high = {std::ranges::max(leaf->second.high)};
    }
  }
  if (!has_images) {
    throw InputError("data.image_size is for images, and the observation has none: it has shape {}",
                     describe_shapes(observation, 1));
  }
}

void rescale(Arrays& observation, const GymSpace& layout, const DataConfig& config) {
  if (config.obs_scale.empty() && config.obs_offset.empty()) return;
  const auto at = [](const std::vector<double>& list, size_t i, double otherwise) {
    return list.empty() ? otherwise : list[i % list.size()];
  };
  size_t first = 0;
  for (auto& [key, array] : observation) {
    const bool is_box = !layout.contains(key) || layout.at(key).kind == GymLeaf::Kind::kBox;
    const bool by_element = config.obs_scale.size() > 1 || config.obs_offset.size() > 1;
    if (!is_box || array.dtype() == DType::kUint8 ||
        (by_element && array.row_shape().size() >= 3)) {
      continue;
    }
    const size_t width = element_count(array.row_shape());
    array = cast(array, DType::kFloat64);
    const std::span<double> values = array.values<double>();
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = values[i] * at(config.obs_scale, first + i % width, 1) +
                  at(config.obs_offset, first + i % width, 0);
    }
    first += width;
  }
  for (const auto& [name, list] :
       {std::pair("obs_scale", &config.obs_scale), {"obs_offset", &config.obs_offset}}) {
    if (list->empty() || list->size() == first || (list->size() == 1 && first > 0)) continue;
    throw InputError("data.{} has {} numbers, but the observation has {} to apply them to", name,
                     list->size(), first);
  }
}

}  // namespace reverie::data
