#include "api/hand_over.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/machine.h"
#include "env/python/pool.h"
#include "report/metrics_log.h"

namespace reverie {
namespace {

constexpr const char* kPickleVariable = "REVERIE_PICKLED_ENV";
constexpr double kRestAfterLooking = 20;  // The pause after a read, in multiples of its duration.

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

}  // namespace

EnvHandOver::EnvHandOver(const GivenEnv& env) {
  const std::string pickled = env.pickle();
  descriptor_ = memfd_create("environment", MFD_CLOEXEC);
  if (!(std::ofstream(path_of_descriptor(descriptor_)) << pickled << std::flush)) {
    close(descriptor_);
    throw std::runtime_error("cannot hand the environment over to the learners");
  }
}

EnvHandOver::~EnvHandOver() { close(descriptor_); }

std::string EnvHandOver::variable() const {
  return fmt::format("{}={}", kPickleVariable, path_of_descriptor(descriptor_));
}

std::shared_ptr<const GivenEnv> handed_over_env() {
  const char* const file = std::getenv(kPickleVariable);
  if (file == nullptr) return nullptr;
  return given_gymnasium(nullptr, [pickled = read_file(file, static_cast<size_t>(memory_bytes()))] {
    return pickled;
  });
}

MetricsFollower::MetricsFollower(Path file) : file_(std::move(file)), seen_(read_metrics(file_)) {}

// Compares with the whole previous content, because rows may also be removed or replaced.
std::vector<Scalars> MetricsFollower::new_rows(bool thorough) {
  const double start = clock_.seconds();
  if (start < rests_until_ && !thorough) return {};
  std::vector<Scalars> rows = read_metrics(file_);
  std::vector<Scalars> added(std::ranges::mismatch(rows, seen_).in1, rows.end());
  seen_ = std::move(rows);
  rests_until_ = start + kRestAfterLooking * (clock_.seconds() - start);
  return added;
}

}  // namespace reverie
