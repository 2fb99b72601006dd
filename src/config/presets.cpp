#include "config/presets.h"

#include <fmt/ranges.h>

#include <array>

#include "base/errors.h"

namespace reverie {

std::span<const Preset> presets() {
  static constexpr auto kPresets = std::to_array<Preset>({
#include "presets.inc"
  });
  return kPresets;
}

const Preset& find_preset(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Preset& preset : presets()) {
    if (preset.name == lowercase(name)) return preset;
    names.push_back(preset.name);
  }
  throw InputError("unknown preset '{}'; choose from {}", excerpt(name), fmt::join(names, ", "));
}

}  // namespace reverie
