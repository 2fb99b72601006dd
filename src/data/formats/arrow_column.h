#pragma once

#include <arrow/type_fwd.h>

#include "data/table.h"

namespace reverie::data {

/// The batch's columns, which may be numbers, lists, tensors, structs, packed text or JPEG files.
Table table_of(std::shared_ptr<arrow::RecordBatch> batch, Origin origin);

/// The same, for one row whose every cell holds many steps.
Table table_in_row(const std::shared_ptr<arrow::RecordBatch>& batch, int64_t row, Origin origin);

/// The cells of a column of text or bytes; nothing for any other.
std::optional<std::vector<std::string_view>> texts_of(const arrow::Array& column);

}  // namespace reverie::data
