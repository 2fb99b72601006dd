#pragma once

#include "base/files.h"
#include "base/json.h"
#include "config/config.h"

namespace reverie {

/// The run that stored some settings, and their location. Files from release 0.1 have neither.
struct Origin {
  std::string run_id;
  Path folder;  // Where the run or checkpoint was when the paths in its settings were valid.
};

void to_json(Json& json, const Origin& origin);
void from_json(const Json& json, Origin& origin);

/// Returns whether `folder` was copied together with its data or environment file, while the config
/// still names the originals.
bool is_copied_along(const Config& config, const Origin& origin, const Path& folder);

/// Prepares the settings stored in `folder` for use. A missing path is looked for at its old
/// position relative to the folder, in case both were moved. Code that this user has not approved
/// is disabled; see trust.h.
Config admitted(const Config& stored, const Origin& origin, const Path& folder);

}  // namespace reverie
