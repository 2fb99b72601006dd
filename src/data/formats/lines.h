#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace reverie::data {

/// Reads text a line at a time, as UTF-8 or as UTF-16 with a byte order mark, with any system's
/// line ends.
class Lines {
 public:
  /// Fills as much of the buffer as possible, and returns the number of bytes written.
  using Fill = std::function<size_t(std::span<char>)>;

  /// Returns a Fill that reads from the start of the text.
  using Open = std::function<Fill()>;

  struct Line {
    std::string text;
    int64_t number;  // From 1.
  };

  explicit Lines(Open open);
  Lines from_the_start() const { return Lines(open_); }

  /// Returns the buffered text that comes next, without surrounding whitespace. The result is empty
  /// if the buffer holds only whitespace.
  std::string_view preview() const;
  /// Returns the next line, or nullopt at the end. Throws InputError if the line is too long.
  std::optional<Line> next();

 private:
  /// Reads the next buffer. Returns false at the end of the text.
  bool refill();

  void decode(bool is_at_end);

  Open open_;
  Fill fill_;
  std::shared_ptr<void> from_utf16_;  // The iconv converter.
  std::string undecoded_;
  std::string buffer_;
  size_t at_ = 0;
  bool after_return_ = false;
  int64_t count_ = 0;
};

/// Returns as many lines from `next` as one task should decode. The result is empty at the end.
std::vector<Lines::Line> take_block(const std::function<std::optional<Lines::Line>()>& next);

}  // namespace reverie::data
