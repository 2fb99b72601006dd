#include "data/codecs/packed.h"

#include <lz4frame.h>
#include <zlib.h>

#include <memory>

#include "base/cursor.h"
#include "base/text.h"
#include "data/codecs/npy.h"
#include "data/codecs/pickle.h"
#include "data/limits.h"

namespace reverie::data {
namespace {

constexpr uint64_t kBestLz4Ratio = 256;

std::string inflate_lz4(std::string_view frame) {
  // A context holds large buffers, so each thread keeps one.
  thread_local const auto context = [] {
    LZ4F_dctx* made = nullptr;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&made, LZ4F_VERSION)) != 0)
      throw std::bad_alloc();
    return std::shared_ptr<LZ4F_dctx>(made, LZ4F_freeDecompressionContext);
  }();
  LZ4F_resetDecompressionContext(context.get());

  LZ4F_frameInfo_t info{};
  size_t used = frame.size();
  if (LZ4F_isError(LZ4F_getFrameInfo(context.get(), &info, frame.data(), &used)) != 0) {
    throw InputError("the packed cell's LZ4 header is damaged");
  }
  frame.remove_prefix(used);
  if (info.contentSize > kLargestCell) {
    throw InputError("the packed cell declares {} bytes, over the limit of {} MiB",
                     info.contentSize, kLargestCell >> 20);
  }
  // The declared size may be missing or wrong.
  const uint64_t most = std::min<uint64_t>(kBestLz4Ratio * frame.size(), kLargestCell);
  std::string bytes(info.contentSize > 0 ? std::min<uint64_t>(info.contentSize, most) : most, '\0');
  size_t made = bytes.size();
  used = frame.size();
  if (LZ4F_decompress(context.get(), bytes.data(), &made, frame.data(), &used, nullptr) != 0) {
    throw InputError("the packed cell is damaged or truncated");
  }
  bytes.resize(made);
  return bytes;
}

std::string inflate_zlib(std::string_view stream) {
  for (uLongf room = 4096; room <= kLargestStep; room *= 4) {
    std::string bytes(room, '\0');
    uLongf made = room;
    const int status = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &made,
                                  reinterpret_cast<const Bytef*>(stream.data()), stream.size());
    if (status == Z_OK) return bytes.substr(0, made);
    if (status != Z_BUF_ERROR) break;
  }
  throw InputError("a space's bounds are damaged, or over {} MiB", kLargestStep >> 20);
}

}  // namespace

bool is_packed(std::string_view text) { return text.starts_with("BCJNG"); }

Array unpack(std::string_view text) {
  if (!is_packed(text))
    throw InputError("'{}' is neither a number nor a packed array", excerpt(text));
  return unpickle_array(inflate_lz4(from_base64(text)));
}

Array unpack_npy(std::string_view text) {
  const std::string file = inflate_zlib(from_base64(text));
  Cursor in(file, "a space's bound");
  return NpyFile([&](int64_t count) { return std::string(in.take(count)); }).read();
}

}  // namespace reverie::data
