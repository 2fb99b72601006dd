#pragma once

#include <functional>

#include "base/array.h"

namespace reverie::data {

/// Reads a NumPy .npy file once, from start to end. All methods throw InputError on failure.
class NpyFile {
 public:
  /// Returns exactly the next `count` bytes of the file.
  using Take = std::function<std::string(int64_t count)>;

  explicit NpyFile(Take take);

  const Shape& shape() const { return shape_; }
  int64_t rows_read() const { return next_row_; }
  /// Reads the whole array, or only the next `rows` rows.
  Array read();
  Array read(int64_t rows);

 private:
  Array decode(const Shape& shape) const;

  Take take_;
  std::string type_;
  Shape shape_;
  bool is_fortran_order_ = false;
  int64_t next_row_ = 0;
  Array whole_;  // Used only for Fortran order, where rows are not contiguous.
};

}  // namespace reverie::data
