#include "data/formats/csv_rows.h"

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/text.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

constexpr std::string_view kNumeric = "0123456789+-.,eE";

/// Returns whether a quoted field is open at the end of `text`; `quoted` says whether one was open
/// at its start. A quote opens a field only at the field's start, so 5" in a note does not open
/// one.
bool ends_in_quotes(std::string_view text, std::string_view separators, bool quoted) {
  if (text.find('"') == std::string_view::npos) return quoted;
  bool may_open = !quoted;
  for (const char c : text) {
    const bool toggles = c == '"' && (quoted || may_open);
    quoted = quoted != toggles;
    may_open = toggles || separators.find(c) != std::string_view::npos || (may_open && c == ' ');
  }
  return quoted;
}

int64_t open_brackets(std::string_view text) {
  return std::ranges::count(text, '[') - std::ranges::count(text, ']');
}

bool has_only(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

/// Returns whether `mark` separates the digits into groups of thousands.
bool is_grouped(std::string_view digits, char mark) {
  digits = trim(digits, "+-");
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits[0] == '0') return false;
  for (size_t i = 0; i < digits.size(); ++i) {
    if ((digits.size() - i) % 4 == 0 ? digits[i] != mark : digits[i] < '0' || digits[i] > '9')
      return false;
  }
  return true;
}

/// Returns the field with an ASCII minus sign, and without spaces or apostrophes between thousands.
std::string without_typography(std::string_view field) {
  std::string text(field);
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  for (const std::string_view mark : {"\u00a0", "\u202f", "\u2019", "'"}) {
    std::string marked = text;
    for (size_t at = 0; (at = marked.find(mark, at)) != std::string::npos;)
      marked.replace(at, mark.size(), "_");
    if (!is_grouped(std::string_view(marked).substr(0, marked.find_first_of(".,")), '_')) continue;
    std::erase(marked, '_');
    return marked;
  }
  return text;
}

}  // namespace

std::optional<Lines::Line> next_row(Lines& lines, std::string_view separators, size_t width) {
  std::optional<Lines::Line> row = lines.next();
  while (row && trim(row->text, " \t,;\"\x1a").empty()) row = lines.next();
  if (!row) return row;
  const auto is_whole = [&](const std::string& line) {
    return std::cmp_greater_equal(std::ranges::count(line, separators[0]) + 1, width);
  };
  bool quoted = ends_in_quotes(row->text, separators, false);
  // An array printed by NumPy may contain separators, so lines inside brackets are always joined.
  for (int64_t brackets = quoted ? open_brackets(row->text) : 0; quoted;) {
    const std::optional<Lines::Line> more = lines.next();
    if (!more || std::ssize(row->text) > kLargestCell ||
        (brackets <= 0 && is_whole(more->text) && is_whole(row->text))) {
      throw InputError("row {}: a quote is never closed", row->number);
    }
    row->text += ' ' + more->text;
    brackets += open_brackets(more->text);
    quoted = ends_in_quotes(more->text, separators, true);
  }
  return row;
}

void split_fields(std::string& row, char separator, std::vector<std::string_view>& fields) {
  const std::string_view text = row;
  for (size_t at = 0; at <= text.size(); ++at) {
    while (at < text.size() && text[at] == ' ') ++at;
    const size_t begin = at;
    if (at == text.size() || text[at] != '"') {
      at = std::min(text.find(separator, at), text.size());
      fields.push_back(trim(text.substr(begin, at - begin)));
      continue;
    }
    size_t end = begin;
    for (bool quoted = false; at < text.size() && (quoted || text[at] != separator); ++at) {
      const bool is_doubled = quoted && text.substr(at).starts_with("\"\"");
      if (is_doubled) ++at;
      if (!is_doubled && text[at] == '"' && (quoted || at == begin)) {
        quoted = !quoted;
      } else {
        row[end++] = text[at];
      }
    }
    fields.push_back(trim(text.substr(begin, end - begin)));
  }
}

DecimalMark decimal_mark_in(std::string_view field) {
  if (field.find_first_of(".,") == std::string_view::npos) return {};
  const std::string text = without_typography(field);
  if (!has_only(text, kNumeric)) return {};
  const char last = text[text.find_last_of(".,")];
  if (!is_grouped(text, last)) return {.mark = last, .is_sure = true};
  const bool stands_twice = std::ranges::count(text, last) > 1;
  return stands_twice ? DecimalMark{.mark = last == '.' ? ',' : '.', .is_sure = true}
                      : DecimalMark{.mark = last};
}

std::string respelled(std::string_view field, char decimal) {
  const std::string word = lowercase(field.substr(0, 4));
  if (word == "yes" || word == "no") return word == "yes" ? "true" : "false";
  std::string text = without_typography(field);
  if (!has_only(text, kNumeric)) return std::string(field);
  const char other = decimal == '.' ? ',' : '.';
  const std::string_view whole = std::string_view(text).substr(0, text.find(decimal));
  if (text.find(other) != std::string::npos &&
      (text.rfind(other) > whole.size() || !is_grouped(whole, other))) {
    throw InputError("'{}' is not a number in a file whose decimal mark is '{}'", excerpt(field),
                     decimal);
  }
  std::erase(text, other);
  std::ranges::replace(text, ',', '.');
  return text;
}

}  // namespace reverie::data
