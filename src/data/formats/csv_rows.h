#pragma once

#include "data/formats/lines.h"

/// Parses the rows, fields and numbers of CSV, as spreadsheets and programs write them.
namespace reverie::data {

constexpr std::string_view kSeparators = ",;\t";

/// Returns the next non-empty row, which spans several lines if a quoted field does. Throws
/// InputError if a stray quote would join lines that each have `width` fields already.
std::optional<Lines::Line> next_row(Lines& lines, std::string_view separators = kSeparators,
                                    size_t width = SIZE_MAX);

/// Appends the row's trimmed fields to `fields`, as views into `row`. Removes the quotes from `row`
/// in place.
void split_fields(std::string& row, char separator, std::vector<std::string_view>& fields);

/// The decimal mark that one field suggests for its file.
struct DecimalMark {
  char mark = 0;         // 0 if the field has none.
  bool is_sure = false;  // False for a field such as 1,200.
};
DecimalMark decimal_mark_in(std::string_view field);

/// Rewrites a spreadsheet's number or yes/no flag in the form that programs use, and returns other
/// text unchanged. Throws InputError if the number's punctuation conflicts with `decimal`.
std::string respelled(std::string_view field, char decimal);

}  // namespace reverie::data
