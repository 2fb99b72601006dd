#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "config/config.h"

/// What an environment's name says: `ID`, `gymnasium:ID`, `module:Member`, `file.py:Member`, or
/// `<Member>` for an object in the caller's program.
namespace reverie {

std::optional<Path> file_of_env(const std::string& name);
/// With another file in place of its own.
std::string env_in_file(const std::string& name, const Path& file);

/// Whether making it imports a file or a module that the name chooses.
bool names_code(const std::string& name);

/// Whatever folder a file is in, and whether or not Gymnasium is named.
bool is_same_env(const std::string& a, const std::string& b);
/// The same environment, with the same arguments and the same time.
bool names_same_task(const Config& a, const Config& b);

}  // namespace reverie
