#include "data/formats/lines.h"

#include <iconv.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/text.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

constexpr size_t kBufferBytes = 64 << 10;

}  // namespace

Lines::Lines(Open open) : open_(std::move(open)), fill_(open_()) {
  refill();
  if (buffer_.starts_with("\xef\xbb\xbf")) at_ = 3;
  if (!starts_with_any(buffer_, {"\xff\xfe", "\xfe\xff"})) return;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw InputError("this system cannot read UTF-16");
  from_utf16_.reset(converter, iconv_close);
  decode(/*is_at_end=*/false);
}

std::string_view Lines::preview() const {
  return trim(std::string_view(buffer_).substr(at_), " \t\r\n");
}

bool Lines::refill() {
  buffer_.resize(kBufferBytes);
  buffer_.resize(fill_(buffer_));
  at_ = 0;
  const bool is_at_end = buffer_.empty();
  if (from_utf16_) decode(is_at_end);
  return !is_at_end;
}

/// Converts the buffer from UTF-16 to UTF-8. A character may be split across two buffers.
void Lines::decode(bool is_at_end) {
  undecoded_ += buffer_;
  buffer_.resize(2 * undecoded_.size());
  char* from = undecoded_.data();
  char* to = buffer_.data();
  size_t left = undecoded_.size();
  size_t room = buffer_.size();
  if (iconv(from_utf16_.get(), &from, &left, &to, &room) == SIZE_MAX &&
      (errno != EINVAL || is_at_end))
    throw InputError("the UTF-16 text after line {} is damaged or truncated", count_);
  undecoded_.erase(0, undecoded_.size() - left);
  buffer_.resize(buffer_.size() - room);
}

std::optional<Lines::Line> Lines::next() {
  std::string text;
  while (at_ < buffer_.size() || refill()) {
    if (buffer_.empty()) continue;
    if (std::exchange(after_return_, false) && buffer_[at_] == '\n') ++at_;
    const std::string_view rest = std::string_view(buffer_).substr(at_);
    const std::string_view to_newline = rest.substr(0, rest.find('\n'));
    const auto* const end = to_newline.substr(0, to_newline.find('\r')).end();
    text.append(rest.begin(), end);
    at_ += end - rest.begin();
    if (std::ssize(text) > kLargestCell) {
      throw InputError("line {} is over the limit of {} MiB", count_ + 1, kLargestCell >> 20);
    }
    if (end == rest.end()) continue;
    after_return_ = buffer_[at_++] == '\r';
    return Line{.text = std::move(text), .number = ++count_};
  }
  if (text.empty()) return std::nullopt;
  return Line{.text = std::move(text), .number = ++count_};
}

std::vector<Lines::Line> take_block(const std::function<std::optional<Lines::Line>()>& next) {
  std::vector<Lines::Line> block;
  // Decoded text is many times larger than its source, so blocks are small. But each column adds a
  // fixed cost per block, so blocks of very long lines may be larger.
  constexpr size_t kFewLines = 32;
  for (int64_t bytes = 0; bytes < (block.size() < kFewLines ? 8 * kBlockBytes : kBlockBytes / 4);) {
    std::optional<Lines::Line> line = next();
    if (!line) break;
    bytes += std::ssize(line->text);
    block.push_back(std::move(*line));
  }
  return block;
}

}  // namespace reverie::data
