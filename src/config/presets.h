#pragma once

#include <span>
#include <string_view>

namespace reverie {

/// A file of presets/, compiled into the program.
struct Preset {
  std::string_view name;
  std::string_view yaml;

  /// Returns the comment on the file's first line.
  std::string_view description() const { return yaml.substr(2, yaml.find('\n') - 2); }
};

std::span<const Preset> presets();

/// Throws InputError for an unknown name.
const Preset& find_preset(std::string_view name);

}  // namespace reverie
