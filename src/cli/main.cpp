#include <cstdio>
#include <cstdlib>

#include "loader/engine.h"

int main(int argc, char** argv) try {
  const int status = reverie::engine().run_command_line(argc, argv);
  // Skips static destructors: unregistering libtorch's operators takes a fifth of a short command.
  std::fflush(nullptr);
  std::_Exit(status);
} catch (const std::exception& error) {
  std::fprintf(stderr, "reverie: %s\n", error.what());
  return 1;
}
