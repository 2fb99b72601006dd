// The field numbers come from TensorFlow's event.proto and summary.proto.
#include "report/tensorboard.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "base/protobuf.h"

namespace reverie {
namespace {

using protobuf::field;
using protobuf::raw;

constexpr size_t kBuckets = 30;

double now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string summary_value(const std::string& tag, const std::string& content) {
  return field(1, field(1, tag) + content);
}

/// Returns the masked CRC-32C that the TFRecord format uses.
uint32_t masked_checksum(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit) table[i] = table[i] >> 1 ^ (table[i] & 1) * 0x82f63b78;
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const unsigned char byte : bytes) sum = kTable[(sum ^ byte) & 0xff] ^ sum >> 8;
  return std::rotr(~sum, 15) + 0xa282ead8;
}

}  // namespace

// TensorBoard reads a folder's files in the order of their names.
EventFile::EventFile(const Path& folder, int64_t first_step)
    : file_(folder / fmt::format("events.out.tfevents.{:.6f}.{}", now(), getpid()),
            O_WRONLY | O_CREAT | O_EXCL) {
  write(0, field(3, "brain.Event:2"));
  write(first_step, field(7, field(1, int64_t{1})));  // The session log's START.
}

void EventFile::scalars(int64_t step, const Scalars& values) {
  std::string summary;
  for (const auto& [tag, value] : values)
    summary += summary_value(tag, field(2, static_cast<float>(value)));
  write(step, field(5, summary));
}

void EventFile::image(int64_t step, const std::string& tag, const Shape& shape,
                      const std::string& encoded) {
  const std::string image =
      field(1, shape[0]) + field(2, shape[1]) + field(3, shape[2]) + field(4, encoded);
  write(step, field(5, summary_value(tag, field(4, image))));
}

void EventFile::histogram(int64_t step, const std::string& tag, const Array& values) {
  std::vector<double> finite;
  std::ranges::copy_if(values.values<float>(), std::back_inserter(finite),
                       [](float x) { return std::isfinite(x); });
  if (finite.empty()) return;
  const auto [least, most] = std::ranges::minmax(finite);
  const double width = std::max(most - least, 1e-12) / kBuckets;
  std::array<double, kBuckets> counts{};
  std::array<double, kBuckets> limits{};
  double sum = 0;
  double squares = 0;
  for (const double x : finite) {
    ++counts[std::min(static_cast<size_t>((x - least) / width), kBuckets - 1)];
    sum += x;
    squares += x * x;
  }
  for (size_t i = 0; i < kBuckets; ++i) limits[i] = least + static_cast<double>(i + 1) * width;
  const std::string histogram = field(1, least) + field(2, most) +
                                field(3, static_cast<double>(finite.size())) + field(4, sum) +
                                field(5, squares) + field(6, raw(limits)) + field(7, raw(counts));
  write(step, field(5, summary_value(tag, field(5, histogram))));
}

void EventFile::write(int64_t step, const std::string& fields) {
  const std::string event = field(1, now()) + field(2, step) + fields;
  const std::string length = raw(uint64_t{event.size()});
  const std::string record =
      length + raw(masked_checksum(length)) + event + raw(masked_checksum(event));
  file_.write(size_, std::as_bytes(std::span(record)));
  size_ += std::ssize(record);
}

}  // namespace reverie
