#pragma once

#include <string_view>

#include "base/array.h"

/// Arrays that RLlib has turned into text. These throw InputError for anything else.
namespace reverie::data {

/// Whether `text` starts as a packed cell does.
bool is_packed(std::string_view text);

/// A packed cell: base64 of an LZ4 frame that holds a pickle.
Array unpack(std::string_view text);

/// A space's bounds: base64 of zlib's compression of a .npy file.
Array unpack_npy(std::string_view text);

}  // namespace reverie::data
