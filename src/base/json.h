#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

namespace reverie {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<double> value);
Json or_null(std::optional<int64_t> value);
Json or_null(std::optional<std::pair<double, double>> value);

template <class T>
std::optional<T> unless_null(const auto& json) {
  return json.is_null() ? std::nullopt : std::optional(json.template get<T>());
}

/// Returns whether all strings in `json` are valid UTF-8, which `dump` requires.
bool is_utf8(const Json& json);
/// Throws an InputError that names `what`, unless `is_utf8(json)`.
void check_utf8(const std::string& what, const Json& json);
/// Serializes `json`, replacing bytes that are not UTF-8. A negative `indent` gives one line.
std::string lossy_dump(const Json& json, int indent = -1);

}  // namespace reverie
