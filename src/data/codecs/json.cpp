#include "base/errors.h"
#include "data/codecs/cell.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

/// Just past the string that opens at `quote`.
size_t string_end(std::string_view text, size_t quote) {
  size_t at = quote + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

/// Quotes the words that JSON lacks, and checks the depth on the way.
std::string standard_json(std::string_view text) {
  std::string result;
  size_t copied = 0;
  int64_t depth = 0;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    size_t next = c == '"' ? string_end(text, at) : at + 1;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kDeepest) {
      throw InputError("the JSON nests more than {} deep", kDeepest);
    }
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (c != word[0] || !text.substr(at).starts_with(word)) continue;
      result += fmt::format(R"({}"{}")", text.substr(copied, at - copied), word);
      copied = next = at + word.size();
    }
    at = next;
  }
  return result.append(text.substr(copied));
}

}  // namespace

Json parse_json(std::string_view text) try {
  return Json::parse(standard_json(text));
} catch (const Json::exception&) {
  throw InputError("the JSON is malformed or cut off");
}

}  // namespace reverie::data
