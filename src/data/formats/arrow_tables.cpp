#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/arrow.h"
#include "data/formats/formats.h"
#include "data/formats/minari.h"

namespace reverie::data {
namespace {

using Batch = ArrowFile::Batch;

/// Hands over `decode(batch, number of its first row)` for each batch of the file.
void submit_batches(const ArrowFile& file, const std::set<std::string>& columns,
                    const ReadContext& reading,
                    const std::function<Block(const Batch&, int64_t)>& decode) {
  int64_t first = 0;
  file.read(columns, [&](const Batch& batch) {
    reading.submit([=] { return decode(batch, first); });
    first += batch->num_rows();
  });
}

Block decode_episode_rows(const Batch& batch, int64_t first) {
  const auto cells = texts_of(*batch->GetColumnByName("item"));
  if (!cells) throw InputError("the column 'item' does not hold RLlib's episodes");
  return decode_episodes(*cells, first);
}

bool holds_sample_batches(const Batch& batch) {
  const auto column = batch->GetColumnByName("type");
  const auto types = column ? texts_of(*column) : std::nullopt;
  return types && types->front() == "SampleBatch";
}

Block decode_steps(const Batch& batch, int64_t first, const Columns& columns, Source source,
                   const DataConfig& config) {
  if (!holds_sample_batches(batch)) {
    return {.source = std::move(source),
            .fragments = cut_into_fragments(table_of(batch, {.first = first}), columns, config)};
  }
  Block block{.source = std::move(source)};
  block.source.format = "RLlib SampleBatch";
  block.source.normalized = true;
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    const Table table =
        table_in_row(batch, row, {.holder = fmt::format("row {}", first + row), .unit = "step"});
    std::ranges::move(cut_into_fragments(table, columns, config),
                      std::back_inserter(block.fragments));
  }
  return block;
}

}  // namespace

void read_arrow(const Path& path, const ReadContext& reading) {
  const auto file = ArrowFile::open(path);
  const auto schema = file.schema;
  if (schema->field_names() == std::vector<std::string>{"item"}) {
    refuse_column_map(reading.config);
    return submit_batches(file, {"item"}, reading, decode_episode_rows);
  }
  const Columns columns(schema->field_names(), reading.config);
  Source source = source_of(columns.are_rllibs ? "RLlib steps" : "table", columns);
  if (schema->metadata() && schema->metadata()->Contains(kOurMetadata)) {
    read_metadata(parse_json(schema->metadata()->Get(kOurMetadata).ValueOr("")), source);
  }
  std::set<std::string> wanted = {"type"};
  for (const std::string& name : columns.used()) wanted.insert(name);
  submit_batches(file, wanted, reading,
                 [columns, source, &config = reading.config](const Batch& batch, int64_t first) {
                   return decode_steps(batch, first, columns, source, config);
                 });
}

EpisodeFragment read_arrow_episode(const std::vector<Path>& files, const Origin& origin) {
  std::vector<Table> tables;
  for (const Path& path : files) {
    within(join_path(origin.holder, path.filename()), [&] {
      ArrowFile::open(path).read(
          {"observations", "actions", "rewards", "terminations", "truncations"},
          [&](const Batch& batch) { tables.push_back(table_of(batch, {})); });
    });
  }
  const auto decode = [&](const std::string& name) {
    std::vector<Arrays> parts;
    int64_t rows = 0;
    for (const Table& table : tables) {
      try {
        parts.push_back(table.decode(name));
      } catch (const RowError& error) {
        throw RowError(rows + error.row, error.what());
      }
      if (!same_shapes(parts.back(), parts[0], 1))
        throw RowError(rows, "ragged: its shape is not that of earlier rows");
      if (!parts.back().empty()) rows += parts.back().begin()->second.rows();
    }
    return join_rows(parts);
  };
  return whole_episode({.origin = origin, .decode = decode}, /*padded=*/true);
}

}  // namespace reverie::data
