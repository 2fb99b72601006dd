#pragma once

#include <cstddef>

namespace reverie::kernels {

/// A non-owning view of a dense row-major matrix.
template <class T>
struct Rows {
  T* data = nullptr;
  size_t count = 0;
  size_t width = 0;

  T* operator[](size_t row) const { return data + row * width; }
  Rows slice(size_t begin, size_t end) const { return {(*this)[begin], end - begin, width}; }
};

using In = Rows<const float>;
using Out = Rows<float>;

}  // namespace reverie::kernels
