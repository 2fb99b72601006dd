#pragma once

#include "base/array.h"

namespace reverie {

/// Gives the weights of RLlib's DreamerV3 module our names and layouts. Throws InputError if one
/// that every such module has is missing.
Arrays translate_rllib_weights(const Arrays& theirs);

}  // namespace reverie
