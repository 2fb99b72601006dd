#pragma once

#include "core/config.h"
#include "core/setting.h"

namespace reverie {

/// Every setting, bound to its place in `config`. This one table drives files, arguments, help
/// and the saved config.
std::vector<Setting> settings_of(Config& config);

/// Our name for one of RLlib's; any other name as it is. Throws InputError for those of RLlib's
/// settings that make no sense here, naming what to use instead.
std::string canonical_name(const std::string& name, Json& value);

}  // namespace reverie
