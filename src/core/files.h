#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace reverie {

using Path = std::filesystem::path;

/// Throws InputError if the file cannot be read or holds more than `limit` bytes.
std::string read_file(const Path& path, size_t limit);

/// Replaces the file in one step, so that a reader never sees part of it.
void write_file(const Path& path, std::string_view contents);

/// Throws InputError unless a stored thing's format is one that this release reads.
void check_format_version(const Path& path, int64_t found, int64_t newest);

}  // namespace reverie
