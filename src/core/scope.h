#pragma once

#include <optional>
#include <string_view>

#include "core/config.h"

namespace reverie {

/// Some settings have an effect only with some algorithms, or only with data or an environment.
/// For one that has none in `config`'s kind of run, says what it is for.
std::optional<std::string_view> why_unused(std::string_view setting, const Config& config);

}  // namespace reverie
