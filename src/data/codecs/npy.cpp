#include "data/codecs/npy.h"

#include <charconv>

#include "base/cursor.h"
#include "base/errors.h"
#include "data/codecs/numbers.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

constexpr uint64_t kLargestNpyHeader = 1 << 16;

[[noreturn]] void refuse_npy() { throw InputError("it is not a .npy file of plain numbers"); }

/// Returns the text between `opening` and `closing`.
std::string_view header_entry(std::string_view header, std::string_view opening, char closing) {
  const size_t start = header.find(opening);
  if (start == std::string_view::npos) refuse_npy();
  header.remove_prefix(start + opening.size());
  return header.substr(0, header.find(closing));
}

}  // namespace

NpyFile::NpyFile(Take take) : take_(std::move(take)) {
  const std::string start = take_(8);  // The magic string, and the version.
  if (!start.starts_with("\x93NUMPY")) refuse_npy();
  const std::string size = take_(start[6] == 1 ? 2 : 4);
  const uint64_t bytes = Cursor(size, "the header").little_endian(static_cast<int>(size.size()));
  if (bytes > kLargestNpyHeader) refuse_npy();
  const std::string header = take_(static_cast<int64_t>(bytes));

  type_ = header_entry(header, "'descr': '", '\'');
  is_fortran_order_ = header_entry(header, "'fortran_order': ", ',') == "True";
  const std::string_view sides = header_entry(header, "'shape': (", ')');
  for (const char* at = sides.begin(); at < sides.end(); ++at) {
    int64_t side = 0;
    const auto [end, error] = std::from_chars(at, sides.end(), side);
    if (error == std::errc()) shape_.push_back(side);
    at = end;
  }
  if (type_.ends_with('O'))
    throw InputError("it holds pickled Python objects; only plain arrays are read");
  decode_numbers(type_, "", {0});  // Throws for any other non-numeric type.
}

Array NpyFile::read() { return decode(shape_); }

Array NpyFile::read(int64_t rows) {
  if (rows > shape_.at(0) - next_row_)
    throw InputError("ragged: it has only {} rows, and others have more", shape_[0]);
  next_row_ += rows;
  if (!is_fortran_order_) return decode(stacked(rows, {shape_.begin() + 1, shape_.end()}));
  if (next_row_ == rows) whole_ = read();
  return slice_rows(whole_, next_row_ - rows, next_row_);
}

Array NpyFile::decode(const Shape& shape) const {
  const int64_t bytes = checked_bytes(shape, type_.back() - '0', kLargestRead);
  return decode_numbers(type_, take_(bytes), shape, is_fortran_order_);
}

}  // namespace reverie::data
