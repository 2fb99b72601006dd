#pragma once

#include <stdexcept>

/// Marks what the shared library exports.
#define REVERIE_API __attribute__((visibility("default")))

namespace reverie {

/// Thrown for an invalid argument, setting or input file. Any other std::exception means a failure
/// while running.
struct REVERIE_API BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace reverie
