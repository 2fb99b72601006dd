#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace reverie {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json or_null(std::optional<int64_t> value) { return value ? Json(*value) : Json(); }

Json or_null(std::optional<std::pair<double, double>> value) {
  return value ? Json(*value) : Json();
}

bool is_utf8(const Json& json) try {
  return !json.dump().empty();
} catch (const Json::type_error&) {
  return false;
}

void check_utf8(const std::string& what, const Json& json) {
  if (!is_utf8(json)) throw InputError("{}: {} is not in UTF-8", what, excerpt(lossy_dump(json)));
}

std::string lossy_dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace reverie
