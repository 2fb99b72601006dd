#include "data/formats/arrow_file.h"

#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <algorithm>
#include <numeric>

#include "data/formats/arrow_status.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

/// Refuses what a file declares before that is allocated, and gives memory back when it is freed.
arrow::MemoryPool* pool() {
  static arrow::CappedMemoryPool capped(arrow::system_memory_pool(), kLargestRead);
  return &capped;
}

using Input = std::shared_ptr<arrow::io::ReadableFile>;

class ParquetFile final : public ArrowFile {
 public:
  explicit ParquetFile(const Input& input) {
    // Pages are read as they are needed, so a row group may be larger than memory.
    parquet::ReaderProperties pages(pool());
    pages.enable_buffered_stream();
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties columns;
    columns.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(input, pages));
    reader_ = value_of(builder.memory_pool(pool())->properties(columns)->Build());
    check(reader_->GetSchema(&schema_));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  void read(const std::vector<std::string>& columns, const std::function<void(Batch)>& use) override
      try {
    const auto metadata = reader_->parquet_reader()->metadata();
    std::vector<int> leaves;
    for (int i = 0; i < metadata->num_columns(); ++i) {
      if (std::ranges::count(columns, metadata->schema()->GetColumnRoot(i)->name()) > 0)
        leaves.push_back(i);
    }
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      reader_->set_batch_size(rows_in_block(*metadata->RowGroup(group), leaves));
      const auto batches = value_of(reader_->GetRecordBatchReader({group}, leaves));
      while (const Batch batch = value_of(batches->Next())) {
        check(batch->ValidateFull());
        use(batch);
      }
    }
  } catch (const parquet::ParquetException& error) {
    check(arrow::Status::Invalid(error.what()));
  }

 private:
  static int64_t rows_in_block(const parquet::RowGroupMetaData& group,
                               const std::vector<int>& leaves) {
    double bytes = 1;
    for (const int leaf : leaves) {
      const auto chunk = group.ColumnChunk(leaf);
      bytes += std::max(static_cast<double>(chunk->total_uncompressed_size()),
                        4 * static_cast<double>(chunk->num_values()));
    }
    return std::lround(
        std::clamp(static_cast<double>(group.num_rows()) * kBlockBytes / bytes, 1.0, 65536.0));
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
};

class IpcFile final : public ArrowFile {
 public:
  explicit IpcFile(const Input& input) {
    arrow::ipc::IpcReadOptions options;
    options.max_recursion_depth = kDeepest;
    options.memory_pool = pool();
    options.use_threads = false;
    reader_ = value_of(arrow::ipc::RecordBatchFileReader::Open(input, options));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return reader_->schema(); }

  void read(const std::vector<std::string>& /*columns*/,
            const std::function<void(Batch)>& use) override {
    for (int i = 0; i < reader_->num_record_batches(); ++i) {
      const Batch batch = value_of(reader_->ReadRecordBatch(i));
      check(batch->ValidateFull());
      if (batch->num_rows() > 0) use(batch);
    }
  }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> reader_;
};

}  // namespace

std::unique_ptr<ArrowFile> ArrowFile::open(const Path& path) {
  const Input input = value_of(arrow::io::ReadableFile::Open(path.string(), pool()));
  return within("the file is damaged or cut off", [&]() -> std::unique_ptr<ArrowFile> {
    if (value_of(input->ReadAt(0, 4))->ToString() == "PAR1")
      return std::make_unique<ParquetFile>(input);
    return std::make_unique<IpcFile>(input);
  });
}

}  // namespace reverie::data
