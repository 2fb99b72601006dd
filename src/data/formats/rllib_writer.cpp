#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

#include <nlohmann/json.hpp>

#include "data/codecs/numbers.h"
#include "data/formats/arrow.h"
#include "data/formats/minari.h"
#include "data/formats/spaces.h"
#include "data/formats/writer.h"

namespace reverie::data {
namespace {

constexpr int64_t kRowGroupBytes = 32 << 20;

/// Columns, each with its field.
struct Fields {
  void add(const std::string& name, std::shared_ptr<arrow::Array> values,
           std::shared_ptr<const arrow::KeyValueMetadata> notes = nullptr) {
    fields.push_back(arrow::field(name, values->type(), std::move(notes)));
    columns.push_back(std::move(values));
  }

  /// Adds an array as a column. Rows that are not scalars are stored as Ray tensors.
  void add(const std::string& name, const Array& array) {
    const auto flat = with_values(array, []<class T>(std::span<const T> values) {
      typename arrow::CTypeTraits<T>::BuilderType builder;
      check(builder.AppendValues(values.begin(), values.end()));
      return value_of(builder.Finish());
    });
    if (array.shape().size() == 1) return add(name, flat);
    arrow::Int64Builder offsets;
    for (int64_t row = 0; row <= array.rows(); ++row)
      check(offsets.Append(row * array.size() / array.rows()));
    add(name, value_of(arrow::LargeListArray::FromArrays(*value_of(offsets.Finish()), *flat)),
        arrow::key_value_metadata({"ARROW:extension:name", "ARROW:extension:metadata"},
                                  {"ray.data.arrow_tensor_v2", Json(array.row_shape()).dump()}));
  }

  void add(const std::string& name, const Tree& tree, const Arrays& values) {
    if (tree.children.empty()) return add(name, values.at(tree.key));
    Fields parts;
    for (const Tree& child : tree.children) parts.add(child.name, child, values);
    add(name, value_of(arrow::StructArray::Make(parts.columns, parts.fields)));
  }

  arrow::FieldVector fields;
  arrow::ArrayVector columns;
};

class RllibWriter final : public Writer {
 public:
  explicit RllibWriter(WriterOptions options)
      : options_(std::move(options)),
        file_(value_of(arrow::io::FileOutputStream::Open(options_.path.string()))) {}

  void add(const EpisodeFragment& episode, bool is_final_known) override {
    const int64_t steps = episode.steps();
    const Tree observation(options_.layouts.observation, kObservation);
    // Hashing the path keeps episode ids distinct when several files are read together.
    const std::string id = fmt::format(
        "{:016x}{:016x}", std::hash<std::string>()(options_.path.parent_path() / options_.name),
        episodes_++);
    arrow::StringBuilder ids;
    check(ids.AppendValues(std::vector(steps, id)));
    Fields row;
    row.add("eps_id", value_of(ids.Finish()));
    row.add("obs", observation, slice_rows(episode.observation, 0, steps));
    row.add("actions", Tree(options_.layouts.action, kAction), episode.action);
    row.add("rewards", Array::doubles(episode.rewards));
    row.add("new_obs", observation, slice_rows(episode.observation, 1, steps + 1));
    row.add("terminateds", end_flags(episode, episode.terminated));
    row.add("truncateds", end_flags(episode, episode.truncated));
    Array known(DType::kBool, {steps});
    std::ranges::fill(known.values<bool>(), true);
    known.values<bool>().back() = is_final_known;
    row.add(kHasFinal, known);

    if (!writer_) open(row.fields);
    if (buffered_ > kRowGroupBytes) {
      check(writer_->NewBufferedRowGroup());
      buffered_ = 0;
    }
    check(writer_->WriteRecordBatch(
        *arrow::RecordBatch::Make(writer_->schema(), steps, row.columns)));
    for (const auto& [key, array] : episode.observation) buffered_ += 2 * std::ssize(array.bytes());
  }

  void finish() override {
    check(writer_->Close());
    check(file_->Close());
  }

 private:
  void open(const arrow::FieldVector& fields) {
    const auto notes = arrow::key_value_metadata({kOurMetadata}, {write_metadata(options_).dump()});
    writer_ = value_of(parquet::arrow::FileWriter::Open(
        *arrow::schema(fields, notes), arrow::system_memory_pool(), file_,
        parquet::WriterProperties::Builder().compression(parquet::Compression::SNAPPY)->build(),
        parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  }

  WriterOptions options_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t episodes_ = 0;
  int64_t buffered_ = 0;
};

}  // namespace

std::unique_ptr<Writer> rllib_writer(const WriterOptions& options) {
  return std::make_unique<RllibWriter>(options);
}

}  // namespace reverie::data
