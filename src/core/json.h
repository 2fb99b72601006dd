#pragma once

#include <nlohmann/json_fwd.hpp>

namespace reverie {

using Json = nlohmann::ordered_json;

}  // namespace reverie
