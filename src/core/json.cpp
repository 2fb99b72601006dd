#include "core/json.h"

#include <nlohmann/json.hpp>

namespace reverie {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

}  // namespace reverie
