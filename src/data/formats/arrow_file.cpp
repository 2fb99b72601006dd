#include "data/formats/arrow.h"

#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <algorithm>

#include "data/limits.h"

namespace reverie::data {
namespace {

/// Returns a memory pool that rejects oversized allocations that a file asks for, and that returns
/// freed memory to the system.
arrow::MemoryPool* pool() {
  static arrow::CappedMemoryPool capped(arrow::system_memory_pool(), kLargestRead);
  return &capped;
}

using Input = std::shared_ptr<arrow::io::ReadableFile>;

int64_t rows_in_block(const parquet::RowGroupMetaData& group, const std::vector<int>& leaves) {
  double bytes = 1;
  for (const int leaf : leaves) {
    const auto chunk = group.ColumnChunk(leaf);
    bytes += std::max(static_cast<double>(chunk->total_uncompressed_size()),
                      4 * static_cast<double>(chunk->num_values()));
  }
  // Each column adds a fixed cost per block, so wide tables get larger blocks.
  const double block = std::max<double>(kBlockBytes, 4096 * static_cast<double>(leaves.size()));
  return std::lround(
      std::clamp(static_cast<double>(group.num_rows()) * block / bytes, 1.0, 65536.0));
}

void hand_over(const ArrowFile::Batch& batch, const ArrowFile::Use& use) {
  check(batch->ValidateFull());
  if (batch->num_rows() > 0) use(batch);
}

void read_parquet(const std::shared_ptr<parquet::arrow::FileReader>& reader,
                  const std::set<std::string>& columns, const ArrowFile::Use& use) try {
  const auto metadata = reader->parquet_reader()->metadata();
  std::vector<int> leaves;
  for (int i = 0; i < metadata->num_columns(); ++i) {
    if (columns.contains(metadata->schema()->GetColumnRoot(i)->name())) leaves.push_back(i);
  }
  for (int group = 0; group < metadata->num_row_groups(); ++group) {
    reader->set_batch_size(rows_in_block(*metadata->RowGroup(group), leaves));
    const auto batches = value_of(reader->GetRecordBatchReader({group}, leaves));
    while (const auto batch = value_of(batches->Next())) hand_over(batch, use);
  }
} catch (const parquet::ParquetException& error) {
  check(arrow::Status::Invalid(error.what()));
}

ArrowFile open_parquet(const Input& input) {
  // Pages are read as they are needed, so a row group may be larger than memory.
  parquet::ReaderProperties pages(pool());
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties columns;
  columns.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(input, pages));
  const std::shared_ptr reader =
      value_of(builder.memory_pool(pool())->properties(columns)->Build());
  ArrowFile file{.read = std::bind_front(read_parquet, reader)};
  check(reader->GetSchema(&file.schema));
  if (reader->parquet_reader()->metadata()->num_rows() == 0)
    file.schema = arrow::schema(arrow::FieldVector());
  return file;
}

arrow::ipc::IpcReadOptions ipc_options() {
  return {.max_recursion_depth = kDeepest, .memory_pool = pool(), .use_threads = false};
}

ArrowFile open_stream(const Input& input) {
  check(input->Seek(0));
  const auto reader = value_of(arrow::ipc::RecordBatchStreamReader::Open(input, ipc_options()));
  return {.schema = reader->schema(), .read = [reader](const auto& /*columns*/, const auto& use) {
            while (const auto batch = value_of(reader->Next())) hand_over(batch, use);
          }};
}

ArrowFile open_ipc(const Input& input) {
  const auto reader = value_of(arrow::ipc::RecordBatchFileReader::Open(input, ipc_options()));
  return {.schema = reader->schema(), .read = [reader](const auto& /*columns*/, const auto& use) {
            for (int i = 0; i < reader->num_record_batches(); ++i)
              hand_over(value_of(reader->ReadRecordBatch(i)), use);
          }};
}

}  // namespace

ArrowFile ArrowFile::open(const Path& path) {
  const Input input = value_of(arrow::io::ReadableFile::Open(path.string(), pool()));
  const std::string magic = value_of(input->ReadAt(0, 4))->ToString();
  const auto open = magic == "PAR1" ? open_parquet : magic == "ARRO" ? open_ipc : open_stream;
  return within("the file is damaged or truncated", [&] { return open(input); });
}

}  // namespace reverie::data
