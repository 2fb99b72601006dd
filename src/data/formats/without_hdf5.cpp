// Replaces the source files that need HDF5, in a build without HDF5.
#include "base/errors.h"
#include "data/formats/formats.h"
#include "data/formats/writer.h"

namespace reverie::data {
namespace {

[[noreturn]] void refuse_hdf5() {
  throw InputError("HDF5 files need libhdf5, and REVERIE_HDF5=ON");
}

}  // namespace

void read_hdf5(const Path& /*file*/, const ReadContext& /*reading*/) { refuse_hdf5(); }
std::unique_ptr<Writer> minari_writer(const WriterOptions& /*options*/) { refuse_hdf5(); }

}  // namespace reverie::data
