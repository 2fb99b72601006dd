#pragma once

#include "config/config.h"

/// A run folder may come from anyone, and its settings may name code: a file, a module or an
/// interpreter. The code that this user has approved is recorded in the user's state folder.
namespace reverie {

/// Records that the user approves this config for the run. If the state folder is not writable, the
/// run is later treated as someone else's.
void trust(const std::string& run_id, const Config& config);

/// Returns whether the user approved `stored` for the run. If `now` has the environment's file at
/// another path, the file's contents must be unchanged.
bool is_trusted(const std::string& run_id, const Config& stored, const Config& now);

/// Returns a config that runs none of the code that `config` names. A registered id gets the
/// default interpreter. Opening any other environment throws "... is code that `why`".
Config distrusted(Config config, std::string_view why);

}  // namespace reverie
