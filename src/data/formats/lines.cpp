#include "data/formats/lines.h"

#include <algorithm>
#include <utility>

#include "base/cursor.h"
#include "base/errors.h"
#include "base/text.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

constexpr size_t kBufferBytes = 64 << 10;

/// The halves of a surrogate pair are taken one by one, which is enough to tell names apart.
std::string utf8_from(std::string_view utf16, bool big_endian) {
  std::string text;
  const auto put = [&](uint64_t bits) { text.push_back(static_cast<char>(bits)); };
  for (Cursor in(utf16, "the text"); in.left() > 0;) {
    const uint64_t unit = big_endian ? in.big_endian(2) : in.little_endian(2);
    const int followers = unit < 0x80 ? 0 : unit < 0x800 ? 1 : 2;
    put(followers == 0 ? unit : (0xff80 >> followers) | unit >> (6 * followers));
    for (int i = followers - 1; i >= 0; --i) put(0x80 | (unit >> (6 * i) & 0x3f));
  }
  return text;
}

}  // namespace

Lines::Lines(Fill fill) : fill_(std::move(fill)) {
  refill();
  if (buffer_.starts_with("\xef\xbb\xbf")) at_ = 3;
}

std::string_view Lines::preview() const {
  return trim(std::string_view(buffer_).substr(at_), " \t\r\n");
}

bool Lines::refill() {
  buffer_.resize(kBufferBytes);
  buffer_.resize(fill_(buffer_));
  at_ = 0;
  if (encoding_ == Encoding::kUnknown) {
    encoding_ = Encoding::kUtf8;
    if (buffer_.starts_with("\xff\xfe")) encoding_ = Encoding::kUtf16Little;
    if (buffer_.starts_with("\xfe\xff")) encoding_ = Encoding::kUtf16Big;
  }
  if (encoding_ != Encoding::kUtf8) buffer_ = utf8_from(buffer_, encoding_ == Encoding::kUtf16Big);
  return !buffer_.empty();
}

std::optional<Lines::Line> Lines::next() {
  std::string text;
  while (at_ < buffer_.size() || refill()) {
    if (std::exchange(after_return_, false) && buffer_[at_] == '\n') ++at_;
    const std::string_view rest = std::string_view(buffer_).substr(at_);
    const auto* const end =
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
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
  // Decoded text takes many times its own size.
  for (int64_t bytes = 0; bytes < kBlockBytes / 4;) {
    std::optional<Lines::Line> line = next();
    if (!line) break;
    bytes += std::ssize(line->text);
    block.push_back(std::move(*line));
  }
  return block;
}

}  // namespace reverie::data
