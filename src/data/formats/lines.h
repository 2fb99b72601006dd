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
  /// Fills as much of the buffer as it can, and returns how much that was.
  using Fill = std::function<size_t(std::span<char>)>;

  /// Gives a Fill that starts at the beginning.
  using Open = std::function<Fill()>;

  struct Line {
    std::string text;
    int64_t number;  // From 1.
  };

  explicit Lines(Open open);
  Lines from_the_start() const { return Lines(open_); }

  /// What comes next, after any blank space: at least one character, unless that is all.
  std::string_view preview() const;
  /// Throws InputError for a line over the limit.
  std::optional<Line> next();

 private:
  /// False at the end.
  bool refill();

  void decode(bool is_at_end);

  Open open_;
  Fill fill_;
  std::shared_ptr<void> from_utf16_;  // iconv's.
  std::string undecoded_;
  std::string buffer_;
  size_t at_ = 0;
  bool after_return_ = false;
  int64_t count_ = 0;
};

/// As many lines from `next` as one thread decodes at a time; none at the end.
std::vector<Lines::Line> take_block(const std::function<std::optional<Lines::Line>()>& next);

}  // namespace reverie::data
