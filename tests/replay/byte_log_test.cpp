#include "replay/byte_log.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace reverie {
namespace {

TEST(ByteLog, ReadsBackAnyStretchFromMemoryAndDisk) {
  for (const double budget : {0.0, 200e3, 1e9}) {
    ByteLog byte_log(budget, std::make_shared<ScratchDisk>(::testing::TempDir()));
    std::vector<std::byte> all;
    Rng rng(0);
    for (int i = 0; i < 40; ++i) {
      std::vector<std::byte> more(1 + rng.below(i % 4 == 0 ? 3 * ByteLog::kBlockBytes : 100));
      for (std::byte& value : more) value = static_cast<std::byte>(rng.next());
      byte_log.append(more);
      all.insert(all.end(), more.begin(), more.end());

      const int64_t offset = rng.below(byte_log.end());
      std::vector<std::byte> read(rng.below(byte_log.end() - offset + 1));
      byte_log.read(offset, read);
      ASSERT_TRUE(std::equal(read.begin(), read.end(), all.begin() + offset)) << budget;
    }
  }
}

}  // namespace
}  // namespace reverie
