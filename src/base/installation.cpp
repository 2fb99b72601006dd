#include "base/installation.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

namespace reverie {
namespace {

namespace fs = std::filesystem;

constexpr int kMostFolders = 2;  // Folders between the installation's top and any of its binaries.

fs::path this_binary() {
  Dl_info unused{};
  link_map* binary = nullptr;
  dladdr1(reinterpret_cast<void*>(&this_binary), &unused, reinterpret_cast<void**>(&binary),
          RTLD_DL_LINKMAP);
  const bool is_program = binary == nullptr || *binary->l_name == '\0';
  return fs::weakly_canonical(is_program ? "/proc/self/exe" : binary->l_name);
}

}  // namespace

fs::path installed_file(const fs::path& relative) {
  static const fs::path binary = this_binary();
  fs::path top = binary.parent_path();
  for (int depth = 0; depth <= kMostFolders; ++depth, top = top.parent_path()) {
    if (fs::exists(top / relative)) return top / relative;
  }
  throw std::runtime_error("this installation has no " + relative.string() + " near " +
                           binary.string());
}

std::string& default_python() {
  static std::string python = [] {
    const char* const named = std::getenv("REVERIE_PYTHON");
    return named == nullptr || *named == '\0' ? "python3" : named;
  }();
  return python;
}

}  // namespace reverie
