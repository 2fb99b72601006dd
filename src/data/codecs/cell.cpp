#include "data/codecs/cell.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "data/codecs/numbers.h"
#include "data/codecs/packed.h"

namespace reverie::data {
namespace {

/// Stacks cells into a column. All cells must have the same keys and shapes.
Arrays stack(std::vector<Arrays> cells) {
  Arrays column;
  for (const auto& [key, first] : cells[0]) {
    const Shape shape = stacked(1, first.shape());
    std::vector<Array> rows;
    rows.reserve(cells.size());
    for (Arrays& cell : cells) rows.emplace_back(std::move(cell.at(key))).reshape(shape);
    column[key] = join_rows(rows);
  }
  return column;
}

bool is_scalar(const Json& value) {
  return value.is_number() || value.is_boolean() || value == "NaN" || value == "Infinity" ||
         value == "-Infinity";
}

/// Returns a vector of the values, which must all be scalars.
Array vector_of(std::span<const Json> values) {
  const auto is_whole = [](const Json& value) { return value.is_number_integer(); };
  const bool whole = std::ranges::all_of(values, is_whole);
  Array array(whole ? DType::kInt64 : DType::kFloat64, {std::ssize(values)});
  for (size_t i = 0; i < values.size(); ++i) {
    const Json& value = values[i];
    if (whole) {
      array.values<int64_t>()[i] = value;
    } else if (value.is_string()) {
      array.values<double>()[i] = std::stod(value.get<std::string>());
    } else {
      array.values<double>()[i] =
          value.is_boolean() ? (value == true ? 1 : 0) : value.get<double>();
    }
  }
  return array;
}

bool is_numpy(const Json& value) { return value.contains("nd") && value.contains("data"); }

Array numpy_array(const Json& value) try {
  if (!value.at("type").is_string() || !value["data"].is_binary()) {
    throw InputError("a NumPy value is not a plain array");
  }
  const auto& bytes = value["data"].get_binary();
  return decode_numbers(value["type"].get<std::string>(),
                        {reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                        value.value("shape", Shape()));
} catch (const Json::exception&) {
  throw InputError("a NumPy value is malformed");
}

Arrays parts_of(const Json& map, Arrays (*read)(const Json&)) {
  Arrays whole;
  for (const auto& [name, part] : map.items()) {
    const bool is_words =
        part.is_string() && !is_scalar(part) && !is_packed(part.get_ref<const std::string&>());
    add_parts(whole, name, is_words ? Arrays{{"", text_part()}} : read(part));
  }
  return whole;
}

/// Returns one array if the items have the same shape, and a Tuple otherwise.
Arrays list_cell(const Json::array_t& items) {
  if (std::ranges::all_of(items, is_scalar)) return {{"", vector_of(items)}};
  std::vector<Arrays> cells;
  for (const Json& item : items) cells.push_back(cell_of(item));
  const auto is_like_first = [&](const Arrays& cell) { return same_shapes(cell, cells[0], 0); };
  if (cells[0].contains("") && std::ranges::all_of(cells, is_like_first))
    return stack(std::move(cells));
  Arrays tuple;
  for (size_t i = 0; i < cells.size(); ++i)
    add_parts(tuple, std::to_string(i), std::move(cells[i]));
  return tuple;
}

}  // namespace

std::string join_path(const std::string& parent, const std::string& child) {
  return parent.empty() || child.empty() ? parent + child : parent + "/" + child;
}

void add_parts(Arrays& whole, const std::string& name, Arrays parts) {
  for (auto& [key, array] : parts) whole[join_path(name, key)] = std::move(array);
}

std::string describe_shapes(const Arrays& arrays, int64_t skipped) {
  std::vector<std::string> parts;
  for (const auto& [key, array] : arrays) {
    const auto sides = std::span(array.shape()).subspan(skipped);
    if (arrays.size() == 1) return fmt::to_string(sides);
    parts.push_back(fmt::format("{}: {}", excerpt(key), sides));
  }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

bool same_shapes(const Arrays& a, const Arrays& b, int64_t skipped) {
  return std::ranges::equal(a, b, [&](const auto& x, const auto& y) {
    return x.first == y.first && std::ranges::equal(std::span(x.second.shape()).subspan(skipped),
                                                    std::span(y.second.shape()).subspan(skipped));
  });
}

Arrays stack_cells(int64_t rows, const std::function<Arrays(int64_t)>& cell) {
  std::vector<Arrays> cells;
  for (int64_t row = 0; row < rows; ++row) {
    try {
      cells.push_back(cell(row));
    } catch (const InputError& error) {
      throw RowError(row, error.what());
    }
    if (same_shapes(cells[row], cells[0], 0)) continue;
    throw RowError(row, fmt::format("ragged: it has shape {}, but earlier rows have {}",
                                    describe_shapes(cells[row]), describe_shapes(cells[0])));
  }
  return rows == 0 ? Arrays() : stack(std::move(cells));
}

Arrays cell_of(const Json& value) {
  if (is_scalar(value)) {
    Array array = vector_of({&value, 1});
    array.reshape({});
    return {{"", array}};
  }
  if (value.is_string()) return {{"", unpack(value.get_ref<const std::string&>())}};
  if (value.is_array()) return list_cell(value.get_ref<const Json::array_t&>());
  if (is_numpy(value)) return {{"", numpy_array(value)}};
  if (value.is_object()) return parts_of(value, cell_of);
  throw InputError("it has no number");
}

Arrays column_of(const Json& value) {
  if (value.is_array()) {
    return stack_cells(std::ssize(value), [&](int64_t row) { return cell_of(value[row]); });
  }
  if (value.is_object() && !is_numpy(value)) return parts_of(value, column_of);
  Arrays column = cell_of(value);
  if (column.at("").shape().empty()) throw InputError("it is one number, not a list of steps");
  return column;
}

}  // namespace reverie::data
