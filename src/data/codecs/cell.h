#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "base/array.h"
#include "base/errors.h"
#include "base/json.h"

/// A cell is one row's value in one column: an array under the key "", or the parts of a Dict or a
/// Tuple under their paths. A column has the same keys, and a first axis for the rows.
namespace reverie::data {

/// A fault in one row of a column. Whoever knows where the column came from words it.
struct RowError : InputError {
  RowError(int64_t index, std::string_view fault) : InputError("{}", fault), row(index) {}

  int64_t row;
};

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

// These two throw InputError for malformed input, and for nesting past the limit.

/// JSON as Python writes it. Its bare NaN, Infinity and -Infinity become strings.
Json parse_json(std::string_view text);

/// Binary keys become strings, and binary values stay binary.
Json parse_msgpack(std::string_view bytes);

/// From numbers and lists of them, packed text, msgpack's NumPy values, and maps of all these.
/// Other text inside a map, such as a task's instructions, is left out.
Arrays cell_of(const Json& value);
/// From a list of cells, one array of all the rows, or a map of such columns.
Arrays column_of(const Json& value);

}  // namespace reverie::data
