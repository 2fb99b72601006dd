#pragma once

#include "data/table.h"

namespace reverie::data {

/// Builds a block from one episode's `obs`, `acts` and `rews`, read from .npz or from Arrow.
Block imitation_episode(const Table& table, bool has_rewards, bool is_terminal, Done done);

}  // namespace reverie::data
