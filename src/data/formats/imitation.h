#pragma once

#include "data/table.h"

namespace reverie::data {

/// From one episode's `obs`, `acts` and `rews`, whether in .npz or in Arrow.
Block imitation_episode(const Table& table, bool has_rewards, bool is_terminal, Done done);

}  // namespace reverie::data
