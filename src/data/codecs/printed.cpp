#include <charconv>

#include "base/text.h"
#include "data/codecs/cell.h"

namespace reverie::data {
namespace {

class PrintedValue {
 public:
  explicit PrintedValue(std::string_view text) : whole_(text), rest_(text) {}

  Json read() {
    Json result = value(0);
    if (peek() != '\0' || !rest_.empty()) fail();
    return result;
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError("'{}' is not a number or a list of them", excerpt(whole_));
  }

  /// Skips whitespace and returns the next character, or 0 at the end.
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool skip(char mark) {
    if (peek() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_until(std::string_view marks) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(marks));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Json value(int64_t depth) {
    if (depth > kDeepest || ++count_ > kMostStepValues)
      throw InputError("it is over the limit of {} values or {} levels", kMostStepValues, kDeepest);
    if (skip('[')) return items(']', depth);
    if (skip('(')) return items(')', depth);
    if (skip('{')) return entries(depth);
    if (const char quote = peek(); quote == '\'' || quote == '"') {
      rest_.remove_prefix(1);
      const std::string_view text = take_until({&quote, 1});
      if (!skip(quote)) fail();
      return text;
    }
    const std::string_view word = take_until(" \t\r\n,:()[]{}");
    if (!rest_.starts_with('(')) return scalar(word);
    if (!starts_with_any(word, {"array", "tensor", "np.", "numpy."})) fail();
    skip('(');
    Json first = value(depth + 1);
    // Keywords follow, such as dtype=float32 and shape=(2, 3).
    for (int64_t open = 1; open > 0; rest_.remove_prefix(1)) {
      const std::string_view passed = trim(take_until("()"));
      if (rest_.empty() ||
          (open == 1 && !passed.empty() && passed.find('=') == std::string_view::npos))
        fail();
      open += rest_[0] == '(' ? 1 : -1;
    }
    return first;
  }

  /// Parses a list. Commas must separate either all items or none, so that [0,5 1,5] is not read as
  /// four numbers.
  Json items(char closing, int64_t depth) {
    Json list = Json::array();
    size_t commas = 0;
    while (!skip(closing)) {
      list.push_back(value(depth + 1));
      commas += skip(',') ? 1 : 0;
      if (commas != 0 && commas != list.size() && (peek() != closing || commas + 1 != list.size()))
        fail();
    }
    if (closing == ')' && commas == 0) fail();  // In accounting, (5) means −5.
    return list;
  }

  Json entries(int64_t depth) {
    Json::object_t map;
    while (!skip('}')) {
      const Json key = value(depth + 1);
      if (!skip(':') || key.is_structured()) fail();
      map.emplace_back(key.is_string() ? key.get<std::string>() : key.dump(), value(depth + 1));
      if (!skip(',') && peek() != '}') fail();
    }
    return map;
  }

  Json scalar(std::string_view word) const {
    if (word == "...")
      throw InputError(
          "NumPy has left values out of it (...); convert arrays with tolist() before saving");
    const std::string name = lowercase(word);
    if (name == "true" || name == "np.true_") return true;
    if (name == "false" || name == "np.false_") return false;
    if (name == "none" || name == "null") return nullptr;
    if (word.starts_with('+')) word.remove_prefix(1);
    const auto reads_as = [&](auto& number) {
      const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
      return error == std::errc() && end == word.end();
    };
    if (int64_t whole = 0; reads_as(whole)) return whole;
    if (double real = 0; reads_as(real)) return real;
    fail();
  }

  std::string_view whole_;
  std::string_view rest_;
  int64_t count_ = 0;
};

}  // namespace

Json parse_printed(std::string_view text) {
  if (trim(text).empty()) throw InputError("it is empty");
  return PrintedValue(text).read();
}

}  // namespace reverie::data
