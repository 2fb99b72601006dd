#pragma once

#include <filesystem>
#include <string>

namespace reverie {

/// One of Reverie's own files, such as "bin/reverie", near the program or library that runs this.
/// A build folder, an installation and the Python package all have the same layout.
std::filesystem::path installed_file(const std::filesystem::path& relative);

/// The interpreter for Gymnasium environments, unless the `python` setting names one. It starts as
/// REVERIE_PYTHON, or else python3.
std::string& default_python();

}  // namespace reverie
