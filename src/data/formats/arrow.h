#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "base/errors.h"
#include "base/files.h"
#include "data/limits.h"
#include "data/table.h"

namespace reverie::data {

/// Turns Arrow's failures into InputError.
inline void check(const arrow::Status& status) {
  if (status.IsOutOfMemory())
    throw InputError("it declares rows that are over the limit of {} MiB", kLargestRead >> 20);
  if (!status.ok()) throw InputError("Arrow failed: {}", status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// A Parquet file, or one in Arrow's own format. Everything here throws InputError.
struct ArrowFile {
  using Batch = std::shared_ptr<arrow::RecordBatch>;
  using Use = std::function<void(Batch)>;

  static ArrowFile open(const Path& path);

  std::shared_ptr<arrow::Schema> schema;  // With no fields, if it is known to have no rows.
  /// Calls `use` with the rows in order, in batches that have at least the named columns.
  std::function<void(const std::set<std::string>& columns, const Use& use)> read;
};

/// The batch's columns, which may be numbers, lists, tensors, structs, packed text or pictures.
Table table_of(std::shared_ptr<arrow::RecordBatch> batch, Origin origin);

/// The same, for one row whose every cell holds many steps.
Table table_in_row(const std::shared_ptr<arrow::RecordBatch>& batch, int64_t row, Origin origin);

/// The cells of a column of text or bytes; nothing for any other.
std::optional<std::vector<std::string_view>> texts_of(const arrow::Array& column);

}  // namespace reverie::data
