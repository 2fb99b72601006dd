#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace reverie {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<double> value);

}  // namespace reverie
