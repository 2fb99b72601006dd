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

/// A Parquet or Arrow IPC file. Opening and reading throw InputError on failure.
struct ArrowFile {
  using Batch = std::shared_ptr<arrow::RecordBatch>;
  using Use = std::function<void(Batch)>;

  static ArrowFile open(const Path& path);

  std::shared_ptr<arrow::Schema> schema;  // Has no fields if the file is known to have no rows.
  /// Calls `use` with the rows in order, in batches that have at least the named columns.
  std::function<void(const std::set<std::string>& columns, const Use& use)> read;
};

/// Wraps a record batch as a Table. Columns may hold numbers, lists, tensors, structs, packed text
/// or images.
Table table_of(std::shared_ptr<arrow::RecordBatch> batch, Origin origin);

/// Wraps one row of a record batch as a Table. Each cell of the row must hold many steps.
Table table_in_row(const std::shared_ptr<arrow::RecordBatch>& batch, int64_t row, Origin origin);

/// Returns the cells of a text or binary column, or nullopt for any other type.
std::optional<std::vector<std::string_view>> texts_of(const arrow::Array& column);

}  // namespace reverie::data
