// Replaces the source files that need Arrow, in a build without Arrow.
#include "base/errors.h"
#include "data/formats/formats.h"
#include "data/formats/minari.h"
#include "data/formats/writer.h"

namespace reverie::data {
namespace {

[[noreturn]] void refuse_arrow() {
  throw InputError("Parquet and Arrow files need libarrow and libparquet, and REVERIE_ARROW=ON");
}

}  // namespace

void read_arrow(const Path& /*path*/, const ReadContext& /*reading*/) { refuse_arrow(); }
void read_lerobot(const Path& /*folder*/, const ReadContext& /*reading*/) { refuse_arrow(); }
EpisodeFragment read_arrow_episode(const std::vector<Path>& /*files*/, const Origin& /*origin*/) {
  refuse_arrow();
}
std::unique_ptr<Writer> rllib_writer(const WriterOptions& /*options*/) { refuse_arrow(); }

}  // namespace reverie::data
