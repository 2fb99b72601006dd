// A libFuzzer target; `./dev fuzz` builds and runs it.
#include "data/parsers.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  for (const reverie::testing::Parser& parser : reverie::testing::kParsers) {
    try {
      parser.parse({reinterpret_cast<const char*>(bytes), size});
    } catch (const reverie::InputError&) {
      continue;
    }
  }
  return 0;
}
