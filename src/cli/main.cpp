#include <cstdio>

#include "library/engine.h"

int main(int argc, char** argv) try {
  return reverie::engine().run_command_line(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "reverie: %s\n", error.what());
  return 1;
}
