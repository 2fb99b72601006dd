#pragma once

#include <set>

#include "data/fragment.h"

namespace reverie::data {

/// Gives a fragment the keys and shapes of `layouts`, and returns the keys that it had to spare.
/// Throws InputError if a part is missing, has another size, or is not one of its classes.
/// `owner` says whose layouts they are: "Pendulum-v1".
std::set<std::string> align(EpisodeFragment& fragment, const Source& source,
                            const GymSpaces& layouts, const std::string& owner);

/// Applies `data.obs_scale` and `data.obs_offset` to the elements of every part but bytes and
/// classes, in the order of their keys; lists also pass over images. `layout` may be empty.
void rescale(Arrays& observation, const GymSpace& layout, const DataConfig& config);

}  // namespace reverie::data
