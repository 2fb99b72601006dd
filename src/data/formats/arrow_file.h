#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/files.h"

namespace reverie::data {

/// A Parquet file, or one in Arrow's own format. Everything here throws InputError.
class ArrowFile {
 public:
  using Batch = std::shared_ptr<arrow::RecordBatch>;

  static std::unique_ptr<ArrowFile> open(const Path& path);
  virtual ~ArrowFile() = default;

  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  /// Calls `use` with the rows in order, in batches that have at least the named columns.
  virtual void read(const std::vector<std::string>& columns,
                    const std::function<void(Batch)>& use) = 0;
};

}  // namespace reverie::data
