#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>

#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/arrow.h"
#include "data/formats/formats.h"
#include "data/formats/imitation.h"
#include "data/formats/minari.h"

namespace reverie::data {
namespace {

using Batch = ArrowFile::Batch;

/// Submits the task `decode(batch, index of its first row)` for each batch of the file.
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

/// Drops final observations that are only placeholders, which files written by Reverie flag with
/// `kHasFinal`. Such a row is always the last of its episode.
void forget_stand_ins(std::vector<EpisodeFragment>& fragments, const Table& table, int64_t rows) {
  const std::vector<double> known = table.flags(kHasFinal, rows);
  for (EpisodeFragment& fragment : fragments) {
    if (known[fragment.origin.numbers.back() - table.origin.first] == 0)
      fragment.observation = slice_rows(fragment.observation, 0, fragment.steps());
  }
}

Block decode_steps(const Batch& batch, int64_t first, const Columns& columns, Source source) {
  Block block{.source = std::move(source)};
  if (!holds_sample_batches(batch)) {
    const Table table = table_of(batch, {.first = first});
    block.fragments = cut_into_fragments(table, columns);
    if (batch->GetColumnByName(kHasFinal))
      forget_stand_ins(block.fragments, table, batch->num_rows());
    return block;
  }
  block.source.format = "RLlib SampleBatch";
  block.source.normalized = true;
  block.source.units = Units::kUsual;
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    const Table table =
        table_in_row(batch, row, {.holder = fmt::format("row {}", first + row), .unit = "step"});
    std::ranges::move(cut_into_fragments(table, columns), std::back_inserter(block.fragments));
  }
  return block;
}

void read_imitation_rows(const ArrowFile& file, const ReadContext& reading) {
  const Done done = meaning_of_done(reading.config);
  const bool has_rewards = file.schema->GetFieldIndex("rews") >= 0;
  int64_t first = 0;
  file.read({"obs", "acts", "rews", "terminal"}, [&](const Batch& batch) {
    for (int64_t row = 0; const double terminal :
                          table_of(batch, {.first = first}).flags("terminal", batch->num_rows())) {
      const Origin origin{.holder = fmt::format("episode {}", first++), .unit = "step"};
      reading.submit(std::bind_front(imitation_episode, table_in_row(batch, row++, origin),
                                     has_rewards, terminal != 0, done));
    }
  });
}

}  // namespace

void read_arrow(const Path& path, const ReadContext& reading) {
  const auto file = ArrowFile::open(path);
  const auto schema = file.schema;
  if (schema->num_fields() == 0) return;
  if (schema->field_names() == std::vector<std::string>{"item"}) {
    refuse_column_map(reading.config);
    return submit_batches(file, {"item"}, reading, decode_episode_rows);
  }
  if (schema->CanReferenceFieldsByNames({"obs", "acts", "infos", "terminal"}).ok())
    return read_imitation_rows(file, reading);
  const Columns columns(schema->field_names(), reading.config);
  Source source = source_of(columns.is_rllibs ? "RLlib steps" : "table", columns);
  if (schema->metadata() && schema->metadata()->Contains(kOurMetadata)) {
    source.format = "RLlib steps";
    source.unique_ids = true;
    std::erase(source.unused_columns, kHasFinal);
    read_metadata(parse_json(schema->metadata()->Get(kOurMetadata).ValueOr("")), source);
  }
  std::set<std::string> wanted = {"type", kHasFinal};
  for (const std::string& name : columns.used()) wanted.insert(name);
  submit_batches(file, wanted, reading,
                 [shared = std::make_shared<const Columns>(columns), source](const Batch& batch,
                                                                             int64_t first) {
                   return decode_steps(batch, first, *shared, source);
                 });
}

EpisodeFragment read_arrow_episode(const std::vector<Path>& files, const Origin& origin) {
  std::vector<Table> tables;
  for (const Path& path : files) {
    within(join_path(origin.holder, path.filename()), [&] {
      ArrowFile::open(path).read(
          {kEpisodeColumns.begin(), kEpisodeColumns.end()},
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
