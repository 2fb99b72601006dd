#pragma once

#include <string>
#include <vector>

namespace reverie::kernels {

/// The instruction sets that are compiled in and that this CPU has. Kernels use the first.
std::vector<std::string> instruction_sets();

/// Makes every kernel use one of them. For tests; no kernel may be running.
void use_instruction_set(const std::string& name);

}  // namespace reverie::kernels
