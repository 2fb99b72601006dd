#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/array.h"
#include "base/errors.h"
#include "base/json.h"
#include "data/limits.h"

/// A cell is one row's value in one column. It holds either one array under the key "", or the
/// parts of a Dict or a Tuple under their paths. A column has the same keys, and its arrays have an
/// extra first axis for the rows.
namespace reverie::data {

/// An error in one row of a column. The caller that knows the column's origin catches it and adds
/// the location to the message.
struct RowError : InputError {
  RowError(int64_t index, std::string_view fault) : InputError("{}", fault), row(index) {}

  int64_t row;
};

/// Returns a placeholder for a part that holds text. The placeholder is kept until it is known
/// whether the part may be ignored.
inline Array text_part(Shape rows = {}) {
  rows.push_back(0);
  return {DType::kBool, rows};
}
inline bool is_text(const Array& part) { return part.dtype() == DType::kBool && part.size() == 0; }

/// Returns "parent/child", without the slash if either is empty.
std::string join_path(const std::string& parent, const std::string& child);
/// Moves a cell's or a column's parts into `whole`, under `name`.
void add_parts(Arrays& whole, const std::string& name, Arrays parts);
/// Formats the shapes as "[3]" or "{a: [3], b: []}", without the first `skipped` axes.
std::string describe_shapes(const Arrays& arrays, int64_t skipped = 0);
/// Returns whether both have the same keys and shapes, ignoring the first `skipped` axes.
bool same_shapes(const Arrays& a, const Arrays& b, int64_t skipped);

/// Builds a column by calling `cell(row)` for each row. Throws RowError if a call throws
/// InputError, or if the cells differ in shape.
Arrays stack_cells(int64_t rows, const std::function<Arrays(int64_t)>& cell);

// The functions below throw InputError if the input is malformed or nested too deeply.

/// Parses JSON as Python writes it: bare NaN, Infinity and -Infinity become strings. Counts the
/// values before parsing, and throws if there are more than `most`.
Json parse_json(std::string_view text, int64_t most = kMostStepValues);

/// Returns the string under `key` in a JSON object, or "" if there is none. Never throws.
std::string text_in(std::string_view json, const std::string& key);

/// Parses a value as Python, NumPy, pandas or PyTorch prints it: `[ True False]`, `(1, 2)`, `{'a':
/// 1}`, `array([0.5], dtype=float32)`. The decimal mark must be a point.
Json parse_printed(std::string_view text);

/// Parses one msgpack value. Binary keys become strings, and binary values stay binary.
Json parse_msgpack(std::string_view bytes);

/// Builds a cell from a number, a list of numbers, packed text, a msgpack NumPy value, or a map of
/// these. Other text inside a map, such as a task's instructions, becomes a `text_part`.
Arrays cell_of(const Json& value);
/// Builds a column from a list of cells, from one array of all rows, or from a map of columns.
Arrays column_of(const Json& value);

}  // namespace reverie::data
