#pragma once

#include <string_view>

#include "base/array.h"

/// Decodes arrays that RLlib has encoded as text. Any other input throws InputError.
namespace reverie::data {

/// Returns whether `text` starts with the signature of a packed cell.
bool is_packed(std::string_view text);

/// Decodes a packed cell, which is a pickle in an LZ4 frame, encoded as base64.
Array unpack(std::string_view text);

/// Decodes a space's bounds, which are a zlib-compressed .npy file, encoded as base64.
Array unpack_npy(std::string_view text);

}  // namespace reverie::data
