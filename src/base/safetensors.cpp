// The format: the header's length in 8 bytes, a JSON header, then the arrays' bytes.
#include "base/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/machine.h"

namespace reverie {
namespace {

static_assert(std::endian::native == std::endian::little);

using Header = nlohmann::json;  // Sorted, so that a name among thousands is found quickly.

// In the order of DType.
constexpr std::array<std::string_view, 5> kTypeNames = {"F32", "U8", "I64", "BOOL", "F64"};
constexpr std::string_view kMetadata = "__metadata__";

Array read_array(const std::string& name, const Header& entry, std::string_view data) {
  const auto* const type = std::ranges::find(kTypeNames, entry.at("dtype").get<std::string>());
  if (type == kTypeNames.end()) throw InputError("'{}' has an unknown type", excerpt(name));
  const auto dtype = static_cast<DType>(type - kTypeNames.begin());
  const Shape shape = entry.at("shape");
  const auto [begin, end] = entry.at("data_offsets").get<std::array<size_t, 2>>();
  if (begin > end || end > data.size()) throw InputError("it ends before '{}'", excerpt(name));

  auto size = static_cast<double>(size_of(dtype));  // A double cannot overflow here.
  for (const int64_t length : shape) size *= length < 0 ? NAN : static_cast<double>(length);
  if (size != static_cast<double>(end - begin)) {
    throw InputError("'{}' has a shape that does not fit its bytes", excerpt(name));
  }
  Array array(dtype, shape);
  std::ranges::copy(std::as_bytes(std::span(data.substr(begin, end - begin))),
                    array.bytes().begin());
  return array;
}

/// Calls `use` with the file's bytes, in pieces, so that no array is copied.
void with_pieces(const Arrays& arrays, const Metadata& metadata, const auto& use) {
  // Wide types go first, so that every array is aligned.
  std::vector<const Arrays::value_type*> order;
  for (const auto& entry : arrays) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(),
                           [](auto* e) { return size_of(e->second.dtype()); });

  Header header = {{kMetadata, {{"format_version", "1"}}}};
  for (const auto& [name, text] : metadata) header[kMetadata][name] = text;
  size_t size = 0;
  for (const auto* entry : order) {
    const auto& [name, array] = *entry;
    header[name] = {{"dtype", kTypeNames.at(static_cast<size_t>(array.dtype()))},
                    {"shape", array.shape()},
                    {"data_offsets", {size, size + array.bytes().size()}}};
    size += array.bytes().size();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');

  const uint64_t length = text.size();
  std::vector<std::span<const std::byte>> pieces = {std::as_bytes(std::span(&length, 1)),
                                                    std::as_bytes(std::span(text))};
  for (const auto* entry : order) pieces.push_back(entry->second.bytes());
  use(pieces);
}

}  // namespace

Arrays decode_safetensors(std::string_view file, Metadata& metadata) {
  uint64_t length = 0;
  if (file.size() >= sizeof(length)) std::memcpy(&length, file.data(), sizeof(length));
  if (length == 0 || length > file.size() - sizeof(length)) throw InputError("it has no header");
  const Header header = Header::parse(file.substr(sizeof(length), length));
  Arrays arrays;
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      entry.get_to(metadata);
    } else {
      arrays[name] = read_array(name, entry, file.substr(sizeof(length) + length));
    }
  }
  return arrays;
}

std::string encode_safetensors(const Arrays& arrays, const Metadata& metadata) {
  std::string file;
  with_pieces(arrays, metadata, [&](const auto& pieces) {
    for (const auto piece : pieces)
      file.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  });
  return file;
}

Arrays decode_safetensors(std::string_view file) {
  Metadata unused;
  return decode_safetensors(file, unused);
}

void write_safetensors(const Path& path, const Arrays& arrays) {
  with_pieces(arrays, {}, [&](const auto& pieces) { write_file(path, pieces); });
}

Arrays read_safetensors(const Path& path) {
  Metadata unused;
  return read_safetensors(path, unused);
}

Arrays read_safetensors(const Path& path, Metadata& metadata) {
  const std::string file = read_file(path, static_cast<size_t>(memory_bytes()));
  try {
    return decode_safetensors(file, metadata);
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}", path.string(), error.what());
  } catch (const Header::exception&) {
    throw InputError("{} is damaged: its header is malformed", path.string());
  }
}

}  // namespace reverie
