#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace reverie::data {

/// Reads text a line at a time, as UTF-8 or as UTF-16 with a byte order mark, with any system's
/// line ends.
class Lines {
 public:
  /// Fills as much of the buffer as it can, and returns how much that was.
  using Fill = std::function<size_t(std::span<char>)>;

  struct Line {
    std::string text;
    int64_t number;  // From 1.
  };

  explicit Lines(Fill fill);

  /// What comes next, after any blank space: at least one character, unless that is all.
  std::string_view preview() const;
  /// Throws InputError for a line over the limit.
  std::optional<Line> next();

 private:
  enum class Encoding : uint8_t { kUnknown, kUtf8, kUtf16Little, kUtf16Big };

  /// False at the end.
  bool refill();

  Fill fill_;
  Encoding encoding_ = Encoding::kUnknown;
  std::string buffer_;
  size_t at_ = 0;
  bool after_return_ = false;
  int64_t count_ = 0;
};

/// As many lines from `next` as one thread decodes at a time; none at the end.
std::vector<Lines::Line> take_block(const std::function<std::optional<Lines::Line>()>& next);

}  // namespace reverie::data
