#pragma once

#include "data/formats/lines.h"

/// The rows, fields and numbers of CSV, as spreadsheets and programs write them.
namespace reverie::data {

constexpr std::string_view kSeparators = ",;\t";

/// The next row that is not empty. It goes over several lines if a quoted field does, but a stray
/// quote must not join lines that each have the `width` of a row.
std::optional<Lines::Line> next_row(Lines& lines, std::string_view separators = kSeparators,
                                    size_t width = SIZE_MAX);

/// Adds the row's fields, trimmed, to `fields`. They lie in `row`, whose quotes are taken out.
void split_fields(std::string& row, char separator, std::vector<std::string_view>& fields);

/// What one field says of its file's decimal mark.
struct DecimalMark {
  char mark = 0;         // 0 if it has none.
  bool is_sure = false;  // 1,200 is not.
};
DecimalMark decimal_mark_in(std::string_view field);

/// A number or a flag as a spreadsheet shows it, respelled as programs do. Any other text stays as
/// it is. Throws InputError for marks that do not go with `decimal`.
std::string respelled(std::string_view field, char decimal);

}  // namespace reverie::data
