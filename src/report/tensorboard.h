#pragma once

#include "base/files.h"
#include "spaces/batch.h"

namespace reverie {

/// A new TensorBoard event file. Failures throw std::system_error.
class EventFile {
 public:
  /// Creates the file. TensorBoard then ignores earlier files' events from `first_step` on.
  EventFile(const Path& folder, int64_t first_step);

  void scalars(int64_t step, const Scalars& values);
  /// Writes an image of the given shape. `encoded` is a PNG, or a GIF for a video.
  void image(int64_t step, const std::string& tag, const Shape& shape, const std::string& encoded);
  /// Writes a histogram of a float32 array's finite values.
  void histogram(int64_t step, const std::string& tag, const Array& values);

 private:
  void write(int64_t step, const std::string& fields);

  File file_;
  int64_t size_ = 0;
};

}  // namespace reverie
