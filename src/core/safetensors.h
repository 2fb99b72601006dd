#pragma once

#include "core/array.h"
#include "core/files.h"

namespace reverie {

void write_safetensors(const Path& path, const Arrays& arrays);

/// Throws InputError if the file is missing, cut short or not in the format.
Arrays read_safetensors(const Path& path);

/// The same bytes, in memory.
std::string encode_safetensors(const Arrays& arrays);
Arrays decode_safetensors(std::string_view file);

}  // namespace reverie
