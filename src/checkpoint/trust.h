#pragma once

#include "config/config.h"

/// A run's folder may come from anyone, and its settings may name code: a file, a module or an
/// interpreter. Which of that this user has chosen is noted in the user's own state folder.
namespace reverie {

/// Notes that the user has chosen this config for that run. Without a folder to write to, the run
/// is later taken for someone else's.
void trust(const std::string& run_id, const Config& config);

/// Whether `stored` was noted for that run. If its environment's file is somewhere else `now`, it
/// must be the same file.
bool is_trusted(const std::string& run_id, const Config& stored, const Config& now);

/// Starts no code that `config` names: a registered id gets the default interpreter, and any other
/// environment is refused, as one that `why`.
Config distrusted(Config config, std::string_view why);

}  // namespace reverie
