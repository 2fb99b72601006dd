// This file is a separate module, loaded only when there are several learners. MPI's libraries
// install signal handlers and memory hooks as soon as they are loaded.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <thread>

#include "base/stopwatch.h"
#include "distributed/transport.h"

// The analyser knows only MPI_Wait as the end of a request.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
namespace reverie {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();
constexpr double kSecondsAwake = 2e-3;
constexpr size_t kLongestMessage = 1 << 28;

/// Waits for a request, and returns false on timeout. Sleeps between polls after `awake` seconds,
/// because MPI's own waits spin and would starve a rank or a simulator on the same core.
bool wait(MPI_Request& request, double awake, double timeout = kForever) {
  for (const Stopwatch clock; clock.seconds() < timeout;) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return true;
    if (clock.seconds() < awake) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
  return false;
}

class Mpi final : public Transport {
 public:
  Mpi() {
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_dup(MPI_COMM_WORLD, &exits_);
  }
  ~Mpi() override { MPI_Finalize(); }
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;

  int64_t rank() const override { return rank_; }
  int64_t size() const override { return size_; }

  std::vector<std::string> gather(std::string_view own) override {
    const std::vector<int> lengths = meet(static_cast<int>(own.size()));
    std::vector<int> starts(size_);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string all(starts.back() + lengths.back(), '\0');
    if (!all.empty()) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Iallgatherv(own.data(), lengths[rank_], MPI_BYTE, all.data(), lengths.data(),
                      starts.data(), MPI_BYTE, MPI_COMM_WORLD, &request);
      wait(request, kForever);
    }
    std::vector<std::string> parts(size_);
    for (int i = 0; i < size_; ++i) parts[i] = all.substr(starts[i], lengths[i]);
    return parts;
  }

  void sum(std::span<float> values) override {
    meet(0);
    for (size_t done = 0; done < values.size(); done += kLongestMessage) {
      const auto count = static_cast<int>(std::min(kLongestMessage, values.size() - done));
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Iallreduce(MPI_IN_PLACE, &values[done], count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                     &request);
      wait(request, kForever);
    }
  }

  bool all_arrive(double seconds) override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(exits_, &request);
    return wait(request, kSecondsAwake, seconds);
  }

  void abort(int status) override {
    MPI_Abort(MPI_COMM_WORLD, status);
    std::_Exit(status);
  }

 private:
  /// Returns every rank's `own`. Ranks sleep here until the last one arrives, so that the transfer
  /// that follows can poll without sleeping.
  std::vector<int> meet(int own) const {
    std::vector<int> all(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&own, 1, MPI_INT, all.data(), 1, MPI_INT, MPI_COMM_WORLD, &request);
    wait(request, kSecondsAwake);
    return all;
  }

  int rank_ = 0;
  int size_ = 1;
  MPI_Comm exits_ = MPI_COMM_NULL;
};

}  // namespace
}  // namespace reverie
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

extern "C" [[gnu::visibility("default")]] reverie::Transport* reverie_start_mpi() {
  return new reverie::Mpi();
}
