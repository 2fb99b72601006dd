#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <queue>
#include <vector>

namespace reverie::nn {

/// A range of memory that a task reads, or that it writes and may also read.
struct Extent {
  const void* begin = nullptr;
  const void* end = nullptr;
  bool is_written = false;
};

struct Task {
  std::function<void()> work;
  // Must cover all memory that this task touches and that any task writes.
  std::vector<Extent> extents;
};

/// Runs tasks on several threads, with the same result as running them in the order that they were
/// added. A task waits only for earlier tasks that use the same memory, so there are no barriers.
class TaskGraph {
 public:
  /// Runs `work` on up to `most` threads at once, and waits for all of them.
  using Team = std::function<void(int64_t most, const std::function<void()>& work)>;

  struct Times {
    double work = 0;  // The total time of all tasks, in seconds.
    double span = 0;  // The time of the longest chain, which more threads cannot shorten.
  };

  /// Adds tasks that never wait for each other. Their extents may overlap, but the bytes that they
  /// actually write must not.
  void add(std::vector<Task> side_by_side);

  /// Runs all tasks. The first few runs time the tasks, so that later runs can start the longest
  /// chains first. If a task throws, the tasks that have not started are skipped and the exception
  /// is rethrown.
  void run(const Team& team);

  Times times() const { return times_; }

 private:
  using Index = int32_t;
  static constexpr Index kNone = -1;

  struct Node {
    std::function<void()> work;
    std::vector<Index> followers;
    Index leaders = 0;  // How many tasks this one waits for.
    Index awaited = 0;  // How many of those have not finished in this run.
    float seconds = 0;
    float urgency = 0;  // The time of the longest chain that starts here, in seconds.
  };

  /// The last tasks that wrote a range of memory, and the tasks that have read the range since.
  struct Users {
    std::vector<Index> writers;
    std::vector<Index> readers;
  };

  /// Calls `use` with the users of each piece of the extent.
  void for_users(const Extent& extent, const std::function<void(Users&)>& use);
  void work_until_done();
  void perform(Node& node) const;
  /// Releases the followers of a finished task. Returns one for this thread to run next, or kNone.
  Index release(const Node& node);
  void offer(Index task);
  /// Waits for a task that is ready, or for the end of the run.
  Index take();
  void rank();

  std::vector<Node> nodes_;
  std::map<const void*, Users> users_ = {{nullptr, {}}};  // From each address up to the next.
  int64_t runs_ = 0;
  Times times_;

  // The threads write these members during a run, so the members are kept off the cache lines that
  // the threads only read.
  alignas(64) std::mutex mutex_;
  std::priority_queue<std::pair<float, Index>> ready_;
  std::exception_ptr failure_;
  alignas(64) std::atomic<bool> has_ready_ = false;
  std::atomic<int64_t> open_ends_ = 0;  // Unfinished tasks that have no followers.
  alignas(64) std::atomic<bool> has_failed_ = false;
};

}  // namespace reverie::nn
