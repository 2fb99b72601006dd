#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/numbers.h"
#include "data/formats/formats.h"
#include "data/table.h"

namespace reverie::data {
namespace {

std::string label_of(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// Indexes the keys of several JSON objects. Lookup is fastest when they share one key order.
class Keys {
 public:
  explicit Keys(std::span<const Json> maps) {
    for (const Json& map : maps) {
      for (const auto& [name, value] : map.get_ref<const Json::object_t&>()) {
        if (places_.try_emplace(name, names_.size()).second) names_.push_back(name);
      }
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  /// Returns the value under `name`, or null if the map has none.
  const Json* find(const Json& map, const std::string& name) const {
    const auto& entries = map.get_ref<const Json::object_t&>();
    auto entry = entries.begin() + std::min(places_.at(name), std::ssize(entries));
    if (entry == entries.end() || entry->first != name) entry = entries.find(name);
    return entry == entries.end() ? nullptr : &entry->second;
  }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, int64_t> places_;
};

bool is_batch(const Json& line) {
  const auto type = line.find("type");
  return type != line.end() && (*type == "SampleBatch" || *type == "MultiAgentBatch");
}

/// Returns the columns of a SampleBatch, or of a MultiAgentBatch's only policy.
const Json& columns_in(const Json& line) {
  if (!is_batch(line)) throw InputError("it is not a SampleBatch, as the lines before it are");
  if (line["type"] == "SampleBatch")
    return line;  // NOLINT(bugprone-return-const-ref-from-parameter)
  const auto policies = line.find("policy_batches");
  if (policies == line.end() || !policies->is_object() || policies->size() != 1) {
    throw InputError("a MultiAgentBatch must hold exactly one policy's steps");
  }
  if (!policies->front().is_object()) throw InputError("a policy's steps are not a map of columns");
  return policies->front();
}

Table batch_table(const Json& batch, const std::string& line) {
  const auto labels = [&batch, line](const std::string& name) {
    const Json& column = batch.at(name);
    std::vector<std::string> texts;
    if (column.is_array()) {
      for (const Json& cell : column) texts.push_back(label_of(cell));
    } else {
      texts = within(line, [&] { return to_labels(cell_of(column)); });
    }
    return texts;
  };
  return {.origin = {.holder = line},
          .decode = [&batch](const std::string& name) { return column_of(batch.at(name)); },
          .labels = labels};
}

Block decode_batches(std::span<const Json> lines, const Shape& numbers, const DataConfig& config) {
  Block block;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string line = fmt::format("line {}", numbers[i]);
    const Json& batch = within(line, [&]() -> const Json& { return columns_in(lines[i]); });
    const Columns columns =
        within(line, [&] { return Columns(Keys({&batch, 1}).names(), config); });
    if (i > 0 && columns.reward.has_value() != block.source.has_rewards) {
      throw InputError("{}: the column 'rewards' is in some lines and missing from others", line);
    }
    block.source = source_of("RLlib SampleBatch", columns);
    std::ranges::move(cut_into_fragments(batch_table(batch, line), columns),
                      std::back_inserter(block.fragments));
  }
  block.source.normalized = true;
  block.source.units = Units::kUsual;
  return block;
}

Block decode_steps(std::span<const Json> lines, const Shape& numbers, const DataConfig& config) {
  const Keys keys(lines);
  const Columns columns(keys.names(), config);
  const auto decode = [&](const std::string& name) {
    return stack_cells(std::ssize(lines), [&](int64_t row) {
      const Json* const value = keys.find(lines[row], name);
      if (value == nullptr) throw InputError("it is missing");
      return cell_of(*value);
    });
  };
  const auto labels = [&](const std::string& name) {
    std::vector<std::string> texts;
    for (const Json& line : lines) texts.push_back(label_of(line.value(name, Json())));
    return texts;
  };
  const Table table{
      .origin = {.unit = "line", .numbers = numbers}, .decode = decode, .labels = labels};
  return {.source = source_of(columns.is_rllibs ? "RLlib steps" : "JSON lines", columns),
          .fragments = cut_into_fragments(table, columns)};
}

Block decode(const std::vector<Lines::Line>& texts, const DataConfig& config) {
  std::vector<Json> lines;
  Shape numbers;
  for (const Lines::Line& line : texts) {
    within(fmt::format("line {}", line.number), [&] {
      const bool may_hold_many = line.text.find("Batch\"") != std::string::npos;
      if (!lines
               .emplace_back(
                   parse_json(line.text, may_hold_many ? kLargestCell / 8 : kMostStepValues))
               .is_object())
        throw InputError("it is not a JSON object");
    });
    numbers.push_back(line.number);
  }
  return is_batch(lines[0]) ? decode_batches(lines, numbers, config)
                            : decode_steps(lines, numbers, config);
}

}  // namespace

void read_json_lines(Lines& lines, const ReadContext& reading) {
  const auto next = [&] {
    std::optional<Lines::Line> line = lines.next();
    while (line && trim(line->text).empty()) line = lines.next();
    return line;
  };
  for (auto block = take_block(next); !block.empty(); block = take_block(next)) {
    reading.submit(
        [block = std::move(block), &config = reading.config] { return decode(block, config); });
  }
}

}  // namespace reverie::data
