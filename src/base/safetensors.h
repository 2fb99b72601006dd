#pragma once

#include "base/array.h"
#include "base/files.h"

namespace reverie {

void write_safetensors(const Path& path, const Arrays& arrays);

/// Throws InputError if the file is missing, truncated or not a safetensors file.
Arrays read_safetensors(const Path& path);

/// Strings that a file stores in addition to its arrays.
using Metadata = std::map<std::string, std::string>;
/// Throws InputError as `read_safetensors` does.
Arrays read_safetensors(const Path& path, Metadata& metadata);

/// These encode and decode the same format in memory.
std::string encode_safetensors(const Arrays& arrays, const Metadata& metadata = {});
Arrays decode_safetensors(std::string_view file);
Arrays decode_safetensors(std::string_view file, Metadata& metadata);

}  // namespace reverie
