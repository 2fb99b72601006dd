#pragma once

#include <arrow/result.h>

#include "base/errors.h"
#include "data/limits.h"

/// Turns Arrow's failures into InputError.
namespace reverie::data {

inline void check(const arrow::Status& status) {
  if (status.IsOutOfMemory())
    throw InputError("it declares rows that are over the limit of {} MiB", kLargestRead >> 20);
  if (!status.ok()) throw InputError("Arrow failed: {}", status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace reverie::data
