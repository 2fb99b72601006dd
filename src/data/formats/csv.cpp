// Reads CSV as spreadsheets and loggers save it. Handles three separators, decimal commas, title
// rows, and a header that is repeated where another recording was appended.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <memory>
#include <unordered_map>
#include <utility>

#include "base/rows.h"
#include "base/text.h"
#include "data/codecs/cell.h"
#include "data/codecs/packed.h"
#include "data/formats/csv_rows.h"
#include "data/formats/formats.h"
#include "data/table.h"

namespace reverie::data {
namespace {

using Fields = std::vector<std::string_view>;
using Names = std::vector<std::string>;

constexpr int64_t kMostTitleRows = 20;

Names fields_of(std::string row, char separator) {
  Fields fields;
  split_fields(row, separator, fields);
  return {fields.begin(), fields.end()};
}

bool is_word(std::string_view field) {
  return !field.empty() && std::isalpha(static_cast<unsigned char>(field[0])) != 0;
}

struct Header {
  Header(Lines::Line row, char own_separator, const DataConfig& config)
      : line(std::move(row)),
        separator(own_separator),
        names(fields_of(line.text, separator)),
        columns(names, config) {
    for (const std::string& name : names) places.emplace(name, &name - names.data());
  }

  std::optional<Lines::Line> next(Lines& lines) const {
    return next_row(lines, {&separator, 1}, names.size());
  }

  Lines::Line line;
  char separator;
  Names names;
  Columns columns;
  std::unordered_map<std::string, size_t> places;
  char decimal = '.';
};

/// Returns the first row that has the required columns when split by one of the separators.
Header find_header(Lines& lines, const DataConfig& config) {
  std::string fault = "it has no header row";
  int64_t best_count = 0;
  for (int64_t skipped = 0; skipped <= kMostTitleRows; ++skipped) {
    const std::optional<Lines::Line> row = next_row(lines);
    if (!row) break;
    for (const char separator : kSeparators) {
      try {
        return {*row, separator, config};
      } catch (const NoHeader& error) {
        // Report the error for the row with the most words, which is most likely the header.
        const int64_t count = std::ranges::count_if(fields_of(row->text, separator), is_word);
        if (count > best_count) fault = fmt::format("row {}: {}", row->number, error.what());
        best_count = std::max(best_count, count);
      }
    }
  }
  throw InputError("{}", fault);
}

/// Returns the decimal mark of the first unambiguous number among the observations, actions and
/// rewards.
char find_decimal_mark(Lines lines, const Header& header) {
  Names measured = names_in(header.columns.observation);
  std::ranges::move(names_in(header.columns.action), std::back_inserter(measured));
  std::ranges::move(names_in(header.columns.next_observation), std::back_inserter(measured));
  if (header.columns.reward) measured.push_back(*header.columns.reward);

  while (next_row(lines).value_or(header.line).number < header.line.number) {
  }
  std::string doubt;
  Fields fields;
  while (std::optional<Lines::Line> row = header.next(lines)) {
    if (row->text.find_first_of(header.separator == ',' ? ".\"" : ".,") == std::string::npos)
      continue;
    fields.clear();
    split_fields(row->text, header.separator, fields);
    fields.resize(header.names.size());
    for (const std::string& name : measured) {
      const std::string_view field = fields[header.places.at(name)];
      const auto [mark, is_sure] = decimal_mark_in(field);
      if (is_sure) return mark;
      if (doubt.empty() && mark != 0 && (mark == ',' || header.separator != ','))
        doubt =
            fmt::format("row {}, column '{}': '{}'", row->number, excerpt(name), excerpt(field));
    }
  }
  if (doubt.empty()) return '.';
  throw InputError(
      "{} may have a decimal mark or a thousands mark; set data.decimal to point or comma", doubt);
}

/// Throws if the last row is a spreadsheet's summary: it has a label such as "total" in a column
/// where the first row has no word.
void refuse_total(const Lines::Line& first, const Lines::Line& last, const Header& header) {
  const Names above = fields_of(first.text, header.separator);
  const Names fields = fields_of(last.text, header.separator);
  const auto label = std::ranges::find_if_not(fields, &std::string::empty);
  const size_t place = label - fields.begin();
  if (label == fields.end() || place >= above.size() || is_word(above[place])) return;
  const std::string word = lowercase(*label);
  if (starts_with_any(word, {"total", "grand", "sum", "average", "avg", "mean", "gesamt",
                             "ergebnis", "mittel", "somme", "moyenne"}))
    throw InputError("row {}: '{}' sums up other rows, and is not a step; delete the row",
                     last.number, excerpt(*label));
}

/// A block of rows, split into fields.
class Cells {
 public:
  Cells(std::vector<Lines::Line> rows, const Header& header)
      : rows_(std::move(rows)), header_(header), width_(header.names.size()) {
    size_t needed = width_;  // The header and the rows may end in extra empty fields.
    while (header.names[needed - 1].empty()) --needed;
    for (Lines::Line& row : rows_) {
      const size_t begin = fields_.size();
      split_fields(row.text, header.separator, fields_);
      const auto own = std::span(fields_).subspan(begin);
      if (own.size() < needed ||
          !std::ranges::all_of(own.subspan(std::min(own.size(), width_)), &std::string_view::empty))
        throw InputError("row {}: ragged: it has {} fields, but the header has {}", row.number,
                         own.size(), width_);
      fields_.resize(begin + width_);
    }
  }

  Table table() const {
    Table table{.decode = std::bind_front(&Cells::decode, this),
                .labels = std::bind_front(&Cells::labels, this),
                .plain_numbers = std::bind_front(&Cells::plain_numbers, this)};
    for (const Lines::Line& row : rows_) table.origin.numbers.push_back(row.number);
    return table;
  }

 private:
  std::string_view at(size_t row, size_t place) const { return fields_[row * width_ + place]; }

  Names labels(const std::string& name) const {
    Names texts(rows_.size());
    for (size_t row = 0, place = header_.places.at(name); row < texts.size(); ++row)
      texts[row] = at(row, place);
    return texts;
  }

  Arrays decode(const std::string& name) const {
    return stack_cells(std::ssize(rows_),
                       [&, place = header_.places.at(name)](int64_t row) -> Arrays {
                         const std::string_view field = at(row, place);
                         if (is_packed(field)) return {{"", unpack(field)}};
                         return cell_of(parse_printed(respelled(field, header_.decimal)));
                       });
  }

  /// Parses a field into `number`. Returns false unless the field is a single number or boolean.
  bool read_number(std::string_view field, double& number, bool& is_whole) const {
    const auto reads = [&](std::string_view text) {
      const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
      if (error != std::errc() || end != text.end()) return false;
      is_whole = is_whole && std::abs(number) < 0x1p53 &&
                 text.find_first_not_of("-0123456789") == std::string_view::npos;
      return std::abs(number) <= std::numeric_limits<float>::max();
    };
    if ((header_.decimal == '.' || field.find('.') == std::string_view::npos) && reads(field))
      return true;
    if (!is_word(field)) return reads(respelled(field, header_.decimal));
    const std::string word = lowercase(field);
    number = word == "true" ? 1 : 0;
    is_whole = false;
    return word == "true" || word == "false";
  }

  std::optional<Array> plain_numbers(const Names& names) const try {
    std::vector<size_t> places;
    for (const std::string& name : names) places.push_back(header_.places.at(name));
    Array numbers(DType::kFloat64, {std::ssize(rows_), std::ssize(names)});
    auto next = numbers.values<double>().begin();
    bool is_whole = true;
    for (size_t row = 0; row < rows_.size(); ++row) {
      for (const size_t place : places) {
        if (!read_number(at(row, place), *next++, is_whole)) return std::nullopt;
      }
    }
    return cast(std::move(numbers), is_whole ? DType::kInt64 : DType::kFloat64);
  } catch (const InputError&) {
    return std::nullopt;  // `decode` will report the error with its location.
  }

  std::vector<Lines::Line> rows_;
  const Header& header_;
  size_t width_;
  Fields fields_;
};

}  // namespace

void read_csv(Lines& lines, const ReadContext& reading) {
  const auto header = std::make_shared<Header>(find_header(lines, reading.config));
  const std::string& decimal = reading.config.decimal;
  header->decimal = decimal == "auto"    ? find_decimal_mark(lines.from_the_start(), *header)
                    : decimal == "comma" ? ','
                                         : '.';
  Source source = source_of("CSV", header->columns);
  std::optional<Lines::Line> row = header->next(lines);
  const std::optional<Lines::Line> first = row;
  const auto next = [&]() -> std::optional<Lines::Line> {
    if (!row || row->text == header->line.text) return std::nullopt;
    std::optional<Lines::Line> taken = std::exchange(row, header->next(lines));
    if (!row && first && taken) refuse_total(*first, *taken, *header);
    return taken;
  };
  while (row) {
    if (auto block = take_block(next); !block.empty()) {
      reading.submit([block = std::move(block), header, source]() mutable {
        const Cells cells(std::move(block), *header);
        return Block{.source = source,
                     .fragments = cut_into_fragments(cells.table(), header->columns)};
      });
    } else {
      ++source.recording;
      row = header->next(lines);
    }
  }
}

}  // namespace reverie::data
