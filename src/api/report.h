#pragma once

#include <cstdio>
#include <vector>

#include "base/files.h"

namespace reverie {

/// Returns an HTML report on runs, which may still be training. Throws InputError for a folder that
/// is not a run. If a dream cannot be made, the page gives the reason instead.
std::string report(const std::vector<Path>& runs, std::FILE* messages);

}  // namespace reverie
