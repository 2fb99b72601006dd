#include <dlfcn.h>

#include "base/installation.h"
#include "loader/engine.h"

namespace reverie {
namespace {

[[noreturn]] void refuse(const std::string& finding) {
  throw std::runtime_error("this Reverie was built for libtorch " REVERIE_LIBTORCH ", but " +
                           finding + "; use that version, or build Reverie again");
}

const Engine& load_engine() {
  // RTLD_GLOBAL is needed because MKL's libraries look each other up among the global symbols.
  void* const module =
      dlopen(installed_file("lib/reverie/libreverie_engine.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr)
    refuse("cannot load with the libraries here (" + std::string(dlerror()) + ")");
  const auto& loaded = *static_cast<const Engine*>(dlsym(module, "reverie_engine"));
  if (const std::string version = loaded.loaded_libtorch(); version != REVERIE_LIBTORCH)
    refuse("has found " + version);
  return loaded;
}

}  // namespace

const Engine& engine() {
  static const Engine& loaded = load_engine();
  return loaded;
}

}  // namespace reverie
