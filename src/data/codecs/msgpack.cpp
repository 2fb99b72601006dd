// msgpack libraries allocate as many items as a header declares before reading any of them. This
// reader allocates only for bytes that are really there.
#include <bit>

#include "base/cursor.h"
#include "data/codecs/cell.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

Json read_value(Cursor& in, int64_t depth);

Json read_array(Cursor& in, uint64_t count, int64_t depth) {
  Json array = Json::array();
  for (uint64_t i = 0; i < count; ++i) array.push_back(read_value(in, depth + 1));
  return array;
}

Json read_map(Cursor& in, uint64_t count, int64_t depth) {
  Json::object_t map;
  for (uint64_t i = 0; i < count; ++i) {
    const Json key = read_value(in, depth + 1);
    std::string name = key.is_number() ? key.dump() : "";
    if (key.is_string()) name = key;
    if (key.is_binary()) name.assign(key.get_binary().begin(), key.get_binary().end());
    map.emplace_back(std::move(name), read_value(in, depth + 1));
  }
  return map;
}

Json read_binary(Cursor& in, uint64_t size) {
  const std::string_view bytes = in.take(size);
  return Json::binary(std::vector<uint8_t>(bytes.begin(), bytes.end()));
}

int64_t read_signed(Cursor& in, int size) {
  const int unused = 64 - 8 * size;
  return static_cast<int64_t>(in.big_endian(size) << unused) >> unused;
}

Json read_value(Cursor& in, int64_t depth) {
  if (depth > kDeepest) throw InputError("the msgpack nests more than {} deep", kDeepest);
  const uint8_t tag = in.byte();
  // Within a family of tags, the number after each tag is twice as wide as for the previous tag.
  const auto number = [&](int first, int size = 1) { return in.big_endian(size << (tag - first)); };
  if (tag <= 0x7f || tag >= 0xe0) return static_cast<int8_t>(tag);
  if (tag <= 0x8f) return read_map(in, tag - 0x80, depth);
  if (tag <= 0x9f) return read_array(in, tag - 0x90, depth);
  if (tag <= 0xbf) return in.take(tag - 0xa0);
  if (tag == 0xc0) return nullptr;
  if (tag == 0xc2 || tag == 0xc3) return tag == 0xc3;
  if (tag >= 0xc4 && tag <= 0xc6) return read_binary(in, number(0xc4));
  if (tag == 0xca) return std::bit_cast<float>(static_cast<uint32_t>(in.big_endian(4)));
  if (tag == 0xcb) return std::bit_cast<double>(in.big_endian(8));
  if (tag >= 0xcc && tag <= 0xcf) return number(0xcc);
  if (tag >= 0xd0 && tag <= 0xd3) return read_signed(in, 1 << (tag - 0xd0));
  if (tag >= 0xd9 && tag <= 0xdb) return in.take(number(0xd9));
  if (tag == 0xdc || tag == 0xdd) return read_array(in, number(0xdc, 2), depth);
  if (tag == 0xde || tag == 0xdf) return read_map(in, number(0xde, 2), depth);
  throw InputError("the msgpack has the type {:#04x}, which is not plain data", tag);
}

}  // namespace

Json parse_msgpack(std::string_view bytes) {
  Cursor in(bytes, "the msgpack");
  Json value = read_value(in, 0);
  if (in.left() > 0) throw InputError("the cell is not one msgpack value");
  return value;
}

}  // namespace reverie::data
