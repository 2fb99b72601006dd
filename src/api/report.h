#pragma once

#include <cstdio>
#include <vector>

#include "base/files.h"

namespace reverie {

/// An HTML page on some runs, which may still be training. Throws InputError for a folder that is
/// not one. A dream that cannot be had is left out, with the reason in its place.
std::string report(const std::vector<Path>& runs, std::FILE* messages);

}  // namespace reverie
