// CSV as spreadsheets save it: any of three separators, decimal commas, title rows and empty rows.
#include <algorithm>
#include <charconv>
#include <memory>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/packed.h"
#include "data/formats/formats.h"
#include "data/limits.h"
#include "data/table.h"

namespace reverie::data {
namespace {

using Record = std::vector<std::string>;

constexpr std::string_view kSeparators = ",;\t";
constexpr int64_t kMostTitleRows = 20;

/// Whether a quoted field is still open at the end of `text`, given whether one was at its start.
/// A quote that opens a field stands at its start, so that 5" in a note opens none.
bool ends_in_quotes(std::string_view text, std::string_view separators, bool quoted) {
  bool may_open = !quoted;
  for (const char c : text) {
    const bool toggles = c == '"' && (quoted || may_open);
    quoted = quoted != toggles;
    may_open = toggles || separators.find(c) != std::string_view::npos || (may_open && c == ' ');
  }
  return quoted;
}

/// The next row that is not empty. It goes over several lines if a quoted field does, but a stray
/// quote must not join lines that each have the `width` of a row.
std::optional<Lines::Line> next_row(Lines& lines, std::string_view separators = kSeparators,
                                    size_t width = SIZE_MAX) {
  std::optional<Lines::Line> row = lines.next();
  while (row && trim(row->text, " \t,;\"\x1a").empty()) row = lines.next();
  if (!row) return row;
  const auto is_whole = [&](const std::string& line) {
    return std::cmp_greater_equal(std::ranges::count(line, separators[0]) + 1, width);
  };
  for (bool quoted = ends_in_quotes(row->text, separators, false); quoted;) {
    const std::optional<Lines::Line> more = lines.next();
    if (!more || std::ssize(row->text) > kLargestCell ||
        (is_whole(row->text) && is_whole(more->text))) {
      throw InputError("row {}: a quote is never closed", row->number);
    }
    row->text += ' ' + more->text;
    quoted = ends_in_quotes(more->text, separators, true);
  }
  return row;
}

Record split(std::string_view row, char separator) {
  Record fields(1);
  bool quoted = false;
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] == '"' && quoted && row.substr(i).starts_with("\"\"")) {
      fields.back() += row[i++];
    } else if (row[i] == '"' && (quoted || trim(fields.back()).empty())) {
      quoted = !quoted;
    } else if (row[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += row[i];
    }
  }
  return fields;
}

struct Header {
  char separator;
  Record names;
  Columns columns;
};

/// The first row that, under one of the separators, has the columns that are needed.
Header find_header(Lines& lines, const DataConfig& config) {
  std::string fault = "it has no header row";
  int64_t best_count = 0;
  for (int64_t skipped = 0; skipped <= kMostTitleRows; ++skipped) {
    const std::optional<Lines::Line> row = next_row(lines);
    if (!row) break;
    for (const char separator : kSeparators) {
      const Record names = split(row->text, separator);
      try {
        return {.separator = separator, .names = names, .columns = Columns(names, config)};
      } catch (const InputError& error) {
        // The row with the most words is the likeliest header.
        const int64_t count = std::ranges::count_if(names, [](const std::string& name) {
          return !trim(name).empty() &&
                 std::isalpha(static_cast<unsigned char>(trim(name)[0])) != 0;
        });
        if (count > best_count) fault = fmt::format("row {}: {}", row->number, error.what());
        best_count = std::max(best_count, count);
      }
    }
  }
  throw InputError("{}", fault);
}

/// Whether `mark` stands as in 1,200, where it could be the decimal mark or that of thousands.
bool is_doubtful(std::string_view number, char mark) {
  number = trim(number, "+-");
  const size_t at = number.find_first_not_of("0123456789");
  return at >= 1 && at <= 3 && number.size() == at + 4 && number[at] == mark && number[0] != '0' &&
         number.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
}

/// What a block's other numbers say of those that are doubtful.
struct Marks {
  Marks(const std::vector<Record>& records, char own_separator) : separator(own_separator) {
    for (const Record& record : records) {
      for (const std::string& field : record) {
        const size_t last = field.find_last_of(".,");
        if (last == std::string::npos ||
            field.find_first_not_of("0123456789+-., ") != std::string::npos)
          continue;
        const bool stands_once = field.find(field[last]) == last;
        if (stands_once && !is_doubtful(trim(field), field[last]))
          (field[last] == ',' ? comma : point) = true;
      }
    }
  }

  /// With a decimal point, and nothing between the thousands.
  std::string plain(std::string text) const {
    for (const std::string_view space : {"\u00a0", "\u202f"}) {
      for (size_t at = text.find(space); at != std::string::npos; at = text.find(space))
        text.erase(at, space.size());
    }
    const size_t last = text.find_last_of(".,");
    if (last == std::string::npos) return text;
    char decimal = text[last];
    if (is_doubtful(text, decimal) && comma != point) {
      decimal = comma ? ',' : '.';
    } else if (is_doubtful(text, ',') && separator != ';') {
      throw InputError("'{}' could have a decimal comma or a thousands mark", excerpt(text));
    }
    std::erase(text, decimal == ',' ? '.' : ',');
    std::ranges::replace(text, ',', '.');
    return text;
  }

  char separator;
  bool comma = false;  // Whether each has been seen as a decimal mark.
  bool point = false;
};

Json number_in(std::string_view field, const Marks& marks) {
  std::string text = marks.plain(lowercase(field));
  if (text == "true" || text == "yes") return true;
  if (text == "false" || text == "no") return false;
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  if (text.starts_with('+')) text.erase(0, 1);
  const auto reads_as = [&](auto& value) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (int64_t whole = 0; reads_as(whole)) return whole;
  if (double real = 0; reads_as(real)) return real;
  if (text.empty()) throw InputError("it is empty");
  throw InputError("'{}' is not a number", excerpt(field));
}

/// A field is a number, a packed array, or a list as JSON or NumPy prints it.
Arrays cell_in(std::string_view field, const Marks& marks) {
  if (is_packed(field)) return {{"", unpack(field)}};
  if (!field.starts_with('[')) return cell_of(number_in(field, marks));
  if (field.find(',') != std::string_view::npos) return cell_of(parse_json(field));
  Json list = Json::array();
  for (const std::string& item : split(trim(field, "[]"), ' ')) {
    if (!item.empty()) list.push_back(number_in(item, marks));
  }
  return cell_of(list);
}

Block decode(const std::vector<Lines::Line>& rows, const Header& header, const DataConfig& config) {
  Table table;
  std::vector<Record> records;
  for (const Lines::Line& row : rows) {
    table.origin.numbers.push_back(row.number);
    const Record& record = records.emplace_back(split(row.text, header.separator));
    const auto is_blank = [](const std::string& field) { return trim(field).empty(); };
    // Either may have empty fields to spare.
    const size_t shared = std::min(record.size(), header.names.size());
    const Record& longer = record.size() > shared ? record : header.names;
    if (std::ranges::all_of(longer | std::views::drop(shared), is_blank)) continue;
    throw InputError("row {}: ragged: it has {} fields, but the header has {}", row.number,
                     record.size(), header.names.size());
  }
  const auto fields = [&](const std::string& name) {
    const size_t index = std::ranges::find(header.names, name) - header.names.begin();
    Record column;
    for (const Record& record : records)
      column.emplace_back(index < record.size() ? trim(record[index]) : "");
    return column;
  };
  const Marks marks(records, header.separator);
  table.labels = fields;
  table.decode = [&](const std::string& name) {
    const Record column = fields(name);
    return stack_cells(std::ssize(column),
                       [&](int64_t row) { return cell_in(column[row], marks); });
  };
  Block block{.source = source_of("CSV", header.columns),
              .fragments = cut_into_fragments(table, header.columns, config)};
  block.source.normalized = block.source.unique_ids = false;  // RLlib writes no CSV.
  return block;
}

}  // namespace

void read_csv(Lines& lines, const ReadContext& reading) {
  const auto header = std::make_shared<const Header>(find_header(lines, reading.config));
  const auto next = [&] { return next_row(lines, {&header->separator, 1}, header->names.size()); };
  for (auto block = take_block(next); !block.empty(); block = take_block(next)) {
    reading.submit([block = std::move(block), header, &config = reading.config] {
      return decode(block, *header, config);
    });
  }
}

}  // namespace reverie::data
