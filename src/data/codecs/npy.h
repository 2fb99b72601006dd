#pragma once

#include <functional>

#include "base/array.h"

namespace reverie::data {

/// NumPy's file for one array, read once from its start. Everything here throws InputError.
class NpyFile {
 public:
  /// Gives exactly that many further bytes.
  using Take = std::function<std::string(int64_t count)>;

  explicit NpyFile(Take take);

  const Shape& shape() const { return shape_; }
  int64_t rows_read() const { return next_row_; }
  /// The whole array, or its next rows.
  Array read();
  Array read(int64_t rows);

 private:
  Array decode(const Shape& shape) const;

  Take take_;
  std::string type_;
  Shape shape_;
  bool is_fortran_order_ = false;
  int64_t next_row_ = 0;
  Array whole_;  // Only in Fortran's order, where no row lies in one piece.
};

}  // namespace reverie::data
