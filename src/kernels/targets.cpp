#include "kernels/targets.h"

#include <hwy/targets.h>

#include <stdexcept>

namespace reverie::kernels {
namespace {

const std::vector<int64_t>& targets() {
  static const std::vector<int64_t> found = hwy::SupportedAndGeneratedTargets();
  return found;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const int64_t target : targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_instruction_set(const std::string& name) {
  for (const int64_t target : targets()) {
    if (name == hwy::TargetName(target)) {
      hwy::SetSupportedTargetsForTest(target);
      return;
    }
  }
  throw std::invalid_argument("this CPU has no instruction set " + name);
}

}  // namespace reverie::kernels
