#include "data/codecs/packed.h"

#include <turbojpeg.h>

#include <memory>

#include "base/errors.h"
#include "data/codecs/numbers.h"
#include "data/limits.h"

namespace reverie::data {

bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xff\xd8\xff"); }

Array decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0) throw InputError("the JPEG is damaged ({})", tjGetErrorStr2(decoder.get()));
  };
  const auto* const start = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), start, bytes.size(), &width, &height, &subsampling,
                            &colours));
  const bool grey = colours == TJCS_GRAY;
  const Shape shape = grey ? Shape{height, width} : Shape{height, width, 3};
  checked_bytes(shape, 1, kLargestStep);
  Array image(DType::kUint8, shape);
  check(tjDecompress2(decoder.get(), start, bytes.size(), image.values<uint8_t>().data(), width, 0,
                      height, grey ? TJPF_GRAY : TJPF_RGB, 0));
  return image;
}

}  // namespace reverie::data
