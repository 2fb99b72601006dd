#pragma once

#include <functional>
#include <memory>

#include "base/slice.h"
#include "distributed/transport.h"
#include "spaces/batch.h"

namespace reverie {

/// Marks an exception that all learners have thrown together, so that they are still in step.
struct SharedFailure {};

/// One learner's view of all the learners of a run. By default there is only one. Copies share
/// their connection.
class LearnerGroup {
 public:
  /// A learner's index among the learners that share a host, cores or GPUs with it.
  struct Rank {
    int64_t index = 0;
    int64_t of = 1;
  };

  LearnerGroup() = default;
  /// `gpus` identifies the set of GPUs that this learner sees.
  explicit LearnerGroup(std::shared_ptr<Transport> transport, const std::string& gpus = "");
  /// Returns the main learner of a mock group of `size` on this machine, for planning. It cannot
  /// communicate.
  static LearnerGroup imagined(int64_t size);

  int64_t rank() const { return rank_.index; }
  int64_t size() const { return rank_.of; }
  /// Returns whether this is the main learner. Only the main learner evaluates, and it writes all
  /// files except the replay buffer's.
  bool is_main() const { return rank() == 0; }
  bool is_connected() const { return transport_ != nullptr; }

  Slice share(int64_t total) const { return slice_of(total, rank(), size()); }
  /// Returns a different seed for each learner. The main learner gets `seed` itself.
  uint64_t own_seed(uint64_t seed) const;

  int64_t on_this_host() const { return on_host_; }
  /// Returns this learner's rank among the learners that see the same GPUs.
  Rank gpu_rank() const { return gpu_rank_; }
  /// Returns how many cores every learner can have to itself; at least one.
  int64_t cores_each() const;

  // Every learner must make the calls below in the same order, and all get the same result.

  std::vector<std::string> gather(const std::string& own) const;
  std::vector<Arrays> gather(Arrays own) const;
  std::string from_main(const std::string& own) const { return gather(own)[0]; }
  bool any(bool own) const { return sum(own ? 1 : 0) > 0; }
  int64_t sum(int64_t own) const;
  void average(std::span<float> values) const;
  /// Averages each value over the learners, which must all pass the same names.
  Scalars average(Scalars own) const;

  /// Runs `work`, which must not communicate. If it throws on any learner, this throws on all.
  void on_all(const std::function<void()>& work) const;
  void on_main(const std::function<void()>& work) const {
    on_all([&] {
      if (is_main()) work();
    });
  }

 private:
  Rank rank_among(const std::string& shared) const;

  std::shared_ptr<Transport> transport_;
  Rank rank_;
  Rank gpu_rank_;
  int64_t on_host_ = 1;
  int64_t cores_each_ = 0;  // 0 if the group is not connected.
};

}  // namespace reverie
