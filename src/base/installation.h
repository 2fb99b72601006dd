#pragma once

#include <filesystem>
#include <string>

namespace reverie {

/// Returns the path of an installed file such as "bin/reverie", searching near the running program
/// or library. A build folder, an installation and the Python package all have the same layout.
std::filesystem::path installed_file(const std::filesystem::path& relative);

/// Returns the interpreter for Gymnasium environments when the `python` setting is not given. Its
/// initial value is REVERIE_PYTHON, or else python3.
std::string& default_python();

}  // namespace reverie
