#pragma once

#include "base/files.h"
#include "spaces/batch.h"

namespace reverie {

/// A new TensorBoard event file. Failures throw std::system_error.
class EventFile {
 public:
  /// TensorBoard drops what the folder's earlier files say of `first_step` and later.
  EventFile(const Path& folder, int64_t first_step);

  void scalars(int64_t step, const Scalars& values);
  /// `encoded` is a PNG, or for a video a GIF, of pictures of that shape.
  void image(int64_t step, const std::string& tag, const Shape& shape, const std::string& encoded);
  /// Of a float32 array's finite values.
  void histogram(int64_t step, const std::string& tag, const Array& values);

 private:
  void write(int64_t step, const std::string& fields);

  File file_;
  int64_t size_ = 0;
};

}  // namespace reverie
