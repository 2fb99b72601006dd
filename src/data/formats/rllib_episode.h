#pragma once

#include "data/fragment.h"

namespace reverie::data {

/// Decodes cells that each hold an episode, or a chunk of one, in RLlib's msgpack.
Block decode_episodes(const std::vector<std::string_view>& cells, int64_t first_row);

}  // namespace reverie::data
