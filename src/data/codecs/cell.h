#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/array.h"
#include "base/errors.h"
#include "base/json.h"
#include "data/limits.h"

/// A cell is one row's value in one column: an array under the key "", or the parts of a Dict or a
/// Tuple under their paths. A column has the same keys, and a first axis for the rows.
namespace reverie::data {

/// A fault in one row of a column. Whoever knows where the column came from words it.
struct RowError : InputError {
  RowError(int64_t index, std::string_view fault) : InputError("{}", fault), row(index) {}

  int64_t row;
};

/// Stands for a part that is text, until it is known whether that may be left out.
inline Array text_part(Shape rows = {}) {
  rows.push_back(0);
  return {DType::kBool, rows};
}
inline bool is_text(const Array& part) { return part.dtype() == DType::kBool && part.size() == 0; }

/// "a/b"; either may be empty.
std::string join_path(const std::string& parent, const std::string& child);
/// Moves a cell's or a column's parts into `whole`, under `name`.
void add_parts(Arrays& whole, const std::string& name, Arrays parts);
/// "[3]", or "{a: [3], b: []}". The first `skipped` axes are left out.
std::string describe_shapes(const Arrays& arrays, int64_t skipped = 0);
/// Whether they have the same keys and shapes, in the same way.
bool same_shapes(const Arrays& a, const Arrays& b, int64_t skipped);

/// Builds a column from `cell(row)`. Throws RowError if that throws InputError, or if the cells
/// are ragged.
Arrays stack_cells(int64_t rows, const std::function<Arrays(int64_t)>& cell);

// These throw InputError for malformed input, and for nesting past the limit.

/// JSON as Python writes it. Its bare NaN, Infinity and -Infinity become strings.
/// It counts the values first, and refuses more than `most`.
Json parse_json(std::string_view text, int64_t most = kMostStepValues);

/// The text under a key of a JSON object; empty if there is none. It does not throw.
std::string text_in(std::string_view json, const std::string& key);

/// A value as Python, NumPy, pandas or PyTorch prints it: `[ True False]`, `(1, 2)`, `{'a': 1}`,
/// `array([0.5], dtype=float32)`. Numbers have a decimal point.
Json parse_printed(std::string_view text);

/// Binary keys become strings, and binary values stay binary.
Json parse_msgpack(std::string_view bytes);

/// From numbers and lists of them, packed text, msgpack's NumPy values, and maps of all these.
/// Other text inside a map, such as a task's instructions, gives a `text_part`.
Arrays cell_of(const Json& value);
/// From a list of cells, one array of all the rows, or a map of such columns.
Arrays column_of(const Json& value);

}  // namespace reverie::data
