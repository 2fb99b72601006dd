#include "config/env_names.h"

#include "base/text.h"

namespace reverie {
namespace {

std::string member_of(const std::string& name) {
  return std::string(trim(name.substr(name.rfind(':') + 1), "<>"));
}

/// Returns the last component of the module in an environment's name, or "" if there is none.
std::string module_of(const std::string& name) {
  if (const auto file = file_of_env(name)) return file->stem();
  if (!names_code(name)) return "";
  const std::string module = name.substr(0, name.rfind(':'));
  return module.substr(module.rfind('.') + 1);
}

}  // namespace

std::optional<Path> file_of_env(const std::string& name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string::npos || !name.substr(0, colon).ends_with(".py")) return std::nullopt;
  return name.substr(0, colon);
}

std::string env_in_file(const std::string& name, const Path& file) {
  return file.string() + name.substr(name.rfind(':'));
}

bool names_code(const std::string& name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string::npos) return false;
  // An id contains a version or a namespace, which tells it apart from a function of `gymnasium`.
  return name.substr(0, colon) != "gymnasium" || name.find_first_of("-/") == std::string::npos;
}

bool is_same_env(const std::string& a, const std::string& b) {
  const bool has_object = a.starts_with('<') || b.starts_with('<');
  return member_of(a) == member_of(b) && (has_object || module_of(a) == module_of(b));
}

bool names_same_task(const Config& a, const Config& b) {
  return is_same_env(a.env, b.env) && a.env_config == b.env_config &&
         a.max_episode_steps == b.max_episode_steps && a.action_repeat == b.action_repeat;
}

}  // namespace reverie
