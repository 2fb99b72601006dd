#pragma once

#include "base/files.h"
#include "base/json.h"
#include "config/config.h"

namespace reverie {

/// Who stored a run's settings, and where. Release 0.1 stored neither.
struct Origin {
  std::string run_id;
  Path folder;  // Where the run or the checkpoint lay when the settings' paths were right.
};

void to_json(Json& json, const Origin& origin);
void from_json(const Json& json, Origin& origin);

/// Whether `folder` is in a copy of a project, whose originals the config still names.
bool is_copied_along(const Config& config, const Origin& origin, const Path& folder);

/// Makes stored settings, which now lie in `folder`, fit for use. A path that is gone is looked for
/// where it would be had it moved along, and code that this user has not chosen will not start.
Config admitted(const Config& stored, const Origin& origin, const Path& folder);

}  // namespace reverie
