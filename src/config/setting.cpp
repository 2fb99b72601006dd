#include "config/setting.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/errors.h"
#include "base/yaml.h"

namespace reverie {

void Binding::assign(const std::string& name, const Json& value) const {
  if (!set(value)) {
    throw InputError("{}: got {}; expected {}", name, excerpt(inline_yaml(value)), expected);
  }
}

namespace kind {
namespace {

/// Binds a variable. `read` converts JSON to a value, and returns nothing if the JSON is invalid.
template <class T>
Binding bind(T& variable, const std::string& expected, const auto& read) {
  return {.expected = expected,
          .set =
              [&variable, read](const Json& json) {
                const std::optional<T> value = read(json);
                if (value) variable = *value;
                return value.has_value();
              },
          .get = [&variable] { return Json(variable); }};
}

template <class T>
Binding bind(std::optional<T>& variable, const std::string& expected, const auto& read) {
  return {.expected = expected + ", or null",
          .set =
              [&variable, read](const Json& json) {
                variable = read(json);
                return variable || json.is_null();
              },
          .get = [&variable] { return variable ? Json(*variable) : Json(); }};
}

Binding bind_either(const auto& variable, const std::string& expected, const auto& read) {
  return std::visit([&](auto held) { return kind::bind(held.get(), expected, read); }, variable);
}

auto number_within(double least, double most) {
  return [=](const Json& json) -> std::optional<double> {
    if (!json.is_number() || json < least || json > most) return std::nullopt;
    return json.get<double>();
  };
}

/// Binds a list of `least` to `most` items. An empty list is written as null.
template <class T>
Binding bind_list(std::vector<T>& variable, const std::string& expected, size_t least, size_t most,
                  const auto& read) {
  Binding binding =
      kind::bind(variable, expected, [=](const Json& json) -> std::optional<std::vector<T>> {
        std::vector<T> items;
        for (const Json& item : json) {
          const std::optional<T> value = json.is_object() ? std::nullopt : read(item);
          if (!value) return std::nullopt;
          items.push_back(*value);
        }
        return items.size() >= least && items.size() <= most ? std::optional(items) : std::nullopt;
      });
  binding.get = [&variable] { return variable.empty() ? Json() : Json(variable); };
  return binding;
}

constexpr double kTiny = std::numeric_limits<double>::min();
constexpr double kHuge = std::numeric_limits<double>::max();

std::optional<Schedule> read_schedule(const Json& json) {
  const auto rate = number_within(0, 1);
  if (const auto constant = rate(json)) return Schedule::constant(*constant);
  if (!json.is_array() || json.size() < 2) return std::nullopt;
  Schedule schedule;
  for (const Json& point : json) {
    if (!point.is_array() || point.size() != 2 || !point[0].is_number() || !rate(point[1])) {
      return std::nullopt;
    }
    const double step = point[0];
    if (schedule.points.empty() ? step != 0 : step <= schedule.points.back().step) {
      return std::nullopt;
    }
    schedule.points.push_back({.step = step, .value = point[1]});
  }
  return schedule;
}

std::optional<std::string> read_text(const Json& json) {
  return json.is_string() ? std::optional(json.get<std::string>()) : std::nullopt;
}

/// Returns whether `json` spells `name`, ignoring case, even if YAML parsed it as a number.
bool spells(const Json& json, const std::string& name) {
  return lowercase(json.is_string() ? json.get<std::string>() : inline_yaml(json)) ==
         lowercase(name);
}

}  // namespace

Binding count(Variable<int64_t> variable, int64_t least, int64_t most) {
  const std::string range = most == kNoLimit ? fmt::format("of {} or more", least)
                                             : fmt::format("from {} to {}", least, most);
  return bind_either(
      variable, "a whole number " + range, [=](const Json& json) -> std::optional<int64_t> {
        if (!json.is_number()) return std::nullopt;
        const double real = json;
        if (json.is_number_float() && (real != std::floor(real) || std::abs(real) > 0x1p62)) {
          return std::nullopt;
        }
        const int64_t value = json;
        return value >= least && value <= most ? std::optional(value) : std::nullopt;
      });
}

Binding number(Variable<double> variable, double least, double most) {
  return bind_either(variable, fmt::format("a number from {} to {}", least, most),
                     number_within(least, most));
}

Binding positive(double& variable, double most) {
  return kind::bind(variable, fmt::format("a number above 0 and up to {:g}", most),
                    number_within(kTiny, most));
}

Binding positive(std::optional<double>& variable) {
  return kind::bind(variable, "a number above 0", number_within(kTiny, kHuge));
}

Binding flag(bool& variable) {
  return kind::bind(variable, "true or false", [](const Json& json) {
    return json.is_boolean() ? std::optional(json.get<bool>()) : std::nullopt;
  });
}

Binding flag_or_auto(std::optional<bool>& variable) {
  return {.expected = "true, false or auto",
          .set =
              [&variable](const Json& json) {
                variable = json.is_boolean() ? std::optional(json.get<bool>()) : std::nullopt;
                return variable || spells(json, "auto");
              },
          .get = [&variable] { return variable ? Json(*variable) : Json("auto"); }};
}

Binding text(Variable<std::string> variable) { return bind_either(variable, "a name", &read_text); }

static auto count_within(int64_t least, int64_t most) {
  return [=](const Json& json) {
    int64_t value = 0;
    return count(value, least, most).set(json) ? std::optional(value) : std::nullopt;
  };
}

Binding counts(std::vector<int64_t>& variable, int64_t least, int64_t most) {
  constexpr size_t kLongest = 64;
  return bind_list(
      variable, fmt::format("a list of 1 to {} whole numbers from {} to {}", kLongest, least, most),
      1, kLongest, count_within(least, most));
}

Binding sides(std::vector<int64_t>& variable) {
  return bind_list(variable, "[height, width] or one number for both, from 1 to 4096; or null", 0,
                   2, count_within(1, 4096));
}

Binding numbers(std::vector<double>& variable) {
  return bind_list(variable, "a number, a list of them, or null", 0, kNoLimit,
                   number_within(-1e30, 1e30));
}

Binding paths(std::vector<std::string>& variable) {
  return bind_list(variable, "a path, a list of them, or null", 0, kNoLimit, &read_text);
}

Binding interval(std::optional<std::pair<double, double>>& variable) {
  const auto read = [](const Json& json) -> std::optional<std::pair<double, double>> {
    const auto bound = number_within(-1e30, 1e30);
    if (!json.is_array() || json.size() != 2 || !bound(json[0]) || !bound(json[1]) ||
        json[0] >= json[1])
      return std::nullopt;
    return json.get<std::pair<double, double>>();
  };
  return kind::bind(variable, "[low, high]", read);
}

Binding choice(std::string& variable, const std::vector<std::string>& names) {
  const std::string expected = fmt::format("one of {}", fmt::join(names, ", "));
  return kind::bind(variable, expected, [names](const Json& json) -> std::optional<std::string> {
    const auto found = std::ranges::find_if(names, [&](auto& name) { return spells(json, name); });
    return found == names.end() ? std::nullopt : std::optional(*found);
  });
}

Binding schedule(Schedule& variable) {
  return {.expected =
              "a rate from 0 to 1, or a schedule such as [[0, 4e-5], [100000, 3e-4]]: two "
              "or more [step, rate] points, with steps rising from 0",
          .set =
              [&variable](const Json& json) {
                const auto schedule = read_schedule(json);
                if (schedule) variable = *schedule;
                return schedule.has_value();
              },
          .get =
              [&variable] {
                Json points;
                for (const auto& [step, value] : variable.points) points.push_back({step, value});
                return points.size() == 1 ? points[0][1] : points;
              }};
}

}  // namespace kind
}  // namespace reverie
