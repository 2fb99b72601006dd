#include "data/formats/arrow.h"

#include <arrow/array.h>
#include <arrow/extension/fixed_shape_tensor.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "data/codecs/cell.h"
#include "data/codecs/images.h"
#include "data/codecs/numbers.h"
#include "data/codecs/packed.h"
#include "data/codecs/pickle.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

Arrays decode(const arrow::Array& column, const arrow::Field& field);

template <class Column>
const Column& as(const arrow::Array& column) {
  return static_cast<const Column&>(column);
}

std::string note_on(const arrow::Field& field, std::string_view key) {
  return field.metadata() ? field.metadata()->Get(key).ValueOr("") : "";
}

Array numbers_of(const arrow::Array& column) {
  const arrow::Type::type type = column.type_id();
  const int64_t size = column.type()->byte_width();
  const char kind = arrow::is_floating(type) ? 'f' : arrow::is_signed_integer(type) ? 'i' : 'u';
  const std::string_view bytes(column.data()->GetValues<char>(1, column.offset() * size),
                               column.length() * size);
  return decode_numbers(fmt::format("{}{}", kind, size), bytes, {column.length()});
}

Array flags_of(const arrow::BooleanArray& column) {
  Array flags(DType::kBool, {column.length()});
  for (int64_t i = 0; i < column.length(); ++i) flags.values<bool>()[i] = column.Value(i);
  return flags;
}

template <class List>
Arrays decode_lists(const List& lists) {
  const int64_t rows = lists.length();
  const int64_t length = lists.value_length(0);
  for (int64_t row = 0; row < rows; ++row) {
    if (lists.value_length(row) == length) continue;
    throw RowError(row, fmt::format("ragged: it has {} values, but earlier rows have {}",
                                    lists.value_length(row), length));
  }
  try {
    Arrays column = decode(*lists.values()->Slice(lists.value_offset(0), rows * length),
                           *lists.type()->field(0));
    for (auto& [key, array] : column)
      array.reshape(stacked(rows, stacked(length, array.row_shape())));
    return column;
  } catch (const RowError& error) {
    throw RowError(error.row / length, error.what());
  }
}

Arrays decode_struct(const arrow::StructArray& column) {
  // Hugging Face stores an image as {bytes, path}. The path is only a name, and is not opened.
  if (const auto bytes = column.GetFieldByName("bytes");
      bytes && column.num_fields() == 2 && column.GetFieldByName("path"))
    return decode(*bytes, arrow::Field("", bytes->type()));
  Arrays whole;
  for (int i = 0; i < column.num_fields(); ++i) {
    const arrow::Field& field = *column.type()->field(i);
    const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(column.field(i).get());
    const auto texts = texts_of(coded != nullptr ? *coded->dictionary() : *column.field(i));
    const bool is_words =
        texts && !texts->empty() && !is_packed(texts->front()) && !is_image_file(texts->front());
    add_parts(
        whole, field.name(),
        is_words ? Arrays{{"", text_part({column.length()})}} : decode(*column.field(i), field));
  }
  return whole;
}

Arrays decode_dictionary(const arrow::DictionaryArray& column) try {
  Shape rows(column.length());
  for (int64_t row = 0; row < column.length(); ++row) rows[row] = column.GetValueIndex(row);
  Arrays values = decode(*column.dictionary(), arrow::Field("", column.dictionary()->type()));
  for (auto& [key, array] : values) array = take_rows(array, rows);
  return values;
} catch (const RowError& error) {
  int64_t row = 0;
  while (row + 1 < column.length() && column.GetValueIndex(row) != error.row) ++row;
  throw RowError(row, error.what());
}

/// Decodes a column by its storage type, ignoring any shape that its field declares.
Arrays decode_storage(const arrow::Array& column) {
  switch (column.type_id()) {
    case arrow::Type::BOOL:
      return {{"", flags_of(as<arrow::BooleanArray>(column))}};
    case arrow::Type::LIST:
      return decode_lists(as<arrow::ListArray>(column));
    case arrow::Type::LARGE_LIST:
      return decode_lists(as<arrow::LargeListArray>(column));
    case arrow::Type::FIXED_SIZE_LIST:
      return decode_lists(as<arrow::FixedSizeListArray>(column));
    case arrow::Type::STRUCT:
      return decode_struct(as<arrow::StructArray>(column));
    case arrow::Type::DICTIONARY:
      return decode_dictionary(as<arrow::DictionaryArray>(column));
    default:
      break;
  }
  if (arrow::is_numeric(column.type_id())) return {{"", numbers_of(column)}};
  const auto texts = texts_of(column);
  if (!texts) throw InputError("its type is {}, not numbers", excerpt(column.type()->ToString()));
  return stack_cells(column.length(), [&](int64_t row) -> Arrays {
    const std::string_view text = (*texts)[row];
    if (is_image_file(text)) return {{"", decode_image(text)}};
    return is_packed(text) ? Arrays{{"", unpack(text)}} : cell_of(parse_printed(text));
  });
}

Arrays with_shape(Arrays column, const Shape& shape) {
  const int64_t size = checked_bytes(shape, 1, kLargestStep);
  if (!column.contains("") || element_count(column[""].row_shape()) != size) {
    throw InputError("it does not have the shape {} that its type declares", shape);
  }
  column[""].reshape(stacked(column[""].rows(), shape));
  return column;
}

Shape shape_in(const Array& sides) {
  const Array whole = cast(sides, DType::kInt64);
  return {whole.values<int64_t>().begin(), whole.values<int64_t>().end()};
}

/// Decodes Ray's tensors, which are either flat lists with the shape in the field's metadata, or
/// structs with a shape in each row.
Arrays decode_ray_tensors(const arrow::Array& column, const std::string& declared) {
  Arrays parts = decode_storage(column);
  if (parts.contains("data") && parts.contains("shape")) {
    const Array first = slice_rows(parts["shape"], 0, 1);
    for (int64_t row = 0; row < column.length(); ++row) {
      if (slice_rows(parts["shape"], row, row + 1) != first)
        throw RowError(row, "ragged: its shape is not that of earlier rows");
    }
    return with_shape({{"", parts["data"]}}, shape_in(first));
  }
  const bool is_json = declared.starts_with('[');
  return with_shape(std::move(parts), is_json ? shape_in(cell_of(parse_json(declared))[""])
                                              : unpickle_shape(declared));
}

Arrays decode(const arrow::Array& column, const arrow::Field& field) {
  const std::string extension = note_on(field, "ARROW:extension:name");
  if (extension == "ray.data.arrow_pickled_object") {
    throw InputError("it holds pickled Python objects; only plain arrays are read");
  }
  if (column.length() == 0) return {};
  for (int64_t row = 0; column.null_count() > 0 && row < column.length(); ++row) {
    if (column.IsNull(row)) throw RowError(row, "it is empty (null or NaN)");
  }
  if (extension.starts_with("ray.data.arrow_") && extension.find("tensor") != std::string::npos) {
    return decode_ray_tensors(column, note_on(field, "ARROW:extension:metadata"));
  }
  if (column.type_id() != arrow::Type::EXTENSION) return decode_storage(column);
  Arrays stored = decode_storage(*as<arrow::ExtensionArray>(column).storage());
  const auto* tensor =
      dynamic_cast<const arrow::extension::FixedShapeTensorType*>(column.type().get());
  if (tensor == nullptr) return stored;
  if (!std::ranges::is_sorted(tensor->permutation()))
    throw InputError("its axes are permuted; store it in C order");
  return with_shape(std::move(stored), tensor->shape());
}

std::vector<std::string> labels_of(const arrow::Array& column) {
  std::vector<std::string> labels(column.length());
  for (int64_t row = 0; row < column.length(); ++row) {
    if (column.IsNull(row)) continue;
    std::shared_ptr<arrow::Scalar> cell = column.GetScalar(row).ValueOrDie();
    if (const auto* coded = dynamic_cast<const arrow::DictionaryScalar*>(cell.get())) {
      cell = coded->GetEncodedValue().ValueOrDie();
    }
    if (const auto* list = dynamic_cast<const arrow::BaseListScalar*>(cell.get());
        list != nullptr && column.length() == 1) {
      return labels_of(*list->value);
    }
    labels[row] = cell->ToString();
  }
  return labels;
}

template <class Column>
std::vector<std::string_view> views_of(const Column& column) {
  std::vector<std::string_view> views(column.length());
  for (int64_t row = 0; row < column.length(); ++row) views[row] = column.GetView(row);
  return views;
}

}  // namespace

std::optional<std::vector<std::string_view>> texts_of(const arrow::Array& column) {
  if (arrow::is_binary_like(column.type_id())) return views_of(as<arrow::BinaryArray>(column));
  if (arrow::is_large_binary_like(column.type_id()))
    return views_of(as<arrow::LargeBinaryArray>(column));
  if (arrow::is_binary_view_like(column.type_id()))
    return views_of(as<arrow::BinaryViewArray>(column));
  return std::nullopt;
}

Table table_of(std::shared_ptr<arrow::RecordBatch> batch, Origin origin) {
  const auto decode_column = [batch](const std::string& name) {
    const int index = batch->schema()->GetFieldIndex(name);
    if (index < 0) throw InputError("it is missing");
    return decode(*batch->column(index), *batch->schema()->field(index));
  };
  return {.origin = std::move(origin),
          .decode = decode_column,
          .labels = [batch = std::move(batch)](const std::string& name) {
            return labels_of(*batch->GetColumnByName(name));
          }};
}

Table table_in_row(const std::shared_ptr<arrow::RecordBatch>& batch, int64_t row, Origin origin) {
  Table table = table_of(batch->Slice(row, 1), std::move(origin));
  table.decode = [decode_row = table.decode](const std::string& name) {
    Arrays column = get_row(decode_row(name), 0);
    for (const auto& [key, array] : column) {
      if (array.shape().empty()) throw InputError("it is one number, not a list of steps");
    }
    return column;
  };
  return table;
}

}  // namespace reverie::data
