#pragma once

#include <optional>
#include <string>

#include "base/files.h"
#include "config/config.h"

/// Parsing of environment names. A name is `ID`, `gymnasium:ID`, `module:Member`, `file.py:Member`,
/// or `<Member>` for an object in the caller's program.
namespace reverie {

std::optional<Path> file_of_env(const std::string& name);
/// Returns a `file.py:Member` name with its file replaced by `file`.
std::string env_in_file(const std::string& name, const Path& file);

/// Returns whether making the environment imports a file or a module that the name chooses.
bool names_code(const std::string& name);

/// Returns whether two names mean the same environment, ignoring folders and a `gymnasium:` prefix.
bool is_same_env(const std::string& a, const std::string& b);
/// Returns whether two configs have the same environment, arguments, time limit and action repeat.
bool names_same_task(const Config& a, const Config& b);

}  // namespace reverie
