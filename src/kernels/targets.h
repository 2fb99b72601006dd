#pragma once

#include <string>
#include <vector>

namespace reverie::kernels {

/// Returns the instruction sets that are compiled in and that this CPU supports. Kernels use the
/// first.
std::vector<std::string> instruction_sets();

/// Makes every kernel use the named instruction set. This is for tests, and no kernel may be
/// running.
void use_instruction_set(const std::string& name);

}  // namespace reverie::kernels
