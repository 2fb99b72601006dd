#pragma once

#include <string_view>

#include "base/errors.h"

namespace reverie {

/// Reads bytes in order. Reading past the end throws InputError, so a length that a file declares
/// is checked before it is used.
class Cursor {
 public:
  /// `what` names the bytes in messages.
  Cursor(std::string_view bytes, std::string_view what) : rest_(bytes), what_(what) {}

  size_t left() const { return rest_.size(); }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) throw InputError("{} is truncated", what_);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  /// Returns the text up to the next newline, and skips the newline.
  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  uint8_t byte() { return static_cast<uint8_t>(take(1)[0]); }

  uint64_t little_endian(int size) {
    uint64_t value = 0;
    for (int i = 0; i < size; ++i) value |= uint64_t{byte()} << (8 * i);
    return value;
  }

  uint64_t big_endian(int size) {
    uint64_t value = 0;
    for (int i = 0; i < size; ++i) value = value << 8 | byte();
    return value;
  }

 private:
  std::string_view rest_;
  std::string_view what_;
};

}  // namespace reverie
