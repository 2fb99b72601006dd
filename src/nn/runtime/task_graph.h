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

/// A stretch of memory that a task reads, or that it writes and may also read.
struct Extent {
  const void* begin = nullptr;
  const void* end = nullptr;
  bool is_written = false;
};

struct Task {
  std::function<void()> work;
  std::vector<Extent> extents;  // They must cover all that any task changes and this one touches.
};

/// Runs tasks on several threads, with the result of running them in the order that they came in.
/// A task waits only for the earlier ones whose memory it shares, so there are no barriers.
class TaskGraph {
 public:
  /// Runs `work` on up to that many threads at once, and waits for them all.
  using Team = std::function<void(int64_t most, const std::function<void()>& work)>;

  struct Times {
    double work = 0;  // The seconds of all tasks together.
    double span = 0;  // Those of the longest chain, which no number of threads can shorten.
  };

  /// These never wait for each other. Their extents may overlap, but not what they really write.
  void add(std::vector<Task> side_by_side);

  /// The first few runs time the tasks, so that later ones can start with the longest chains. If a
  /// task throws, those that have not begun are left out, and this throws the same.
  void run(const Team& team);

  Times times() const { return times_; }

 private:
  using Index = int32_t;
  static constexpr Index kNone = -1;

  struct Node {
    std::function<void()> work;
    std::vector<Index> followers;
    Index leaders = 0;  // How many tasks it follows.
    Index awaited = 0;  // How many of them have yet to end in this run.
    float seconds = 0;
    float urgency = 0;  // The seconds of the longest chain that it starts.
  };

  /// The last tasks to write a stretch of memory, and those that have read it since.
  struct Users {
    std::vector<Index> writers;
    std::vector<Index> readers;
  };

  /// Calls `use` with the users of each piece of the extent.
  void for_users(const Extent& extent, const std::function<void(Users&)>& use);
  void work_until_done();
  void perform(Node& node) const;
  /// Frees the followers of a task that has ended, and may give one to go on with.
  Index release(const Node& node);
  void offer(Index task);
  /// Waits for a task that is ready, or for the end of the run.
  Index take();
  void rank();

  std::vector<Node> nodes_;
  std::map<const void*, Users> users_ = {{nullptr, {}}};  // From each address up to the next.
  int64_t runs_ = 0;
  Times times_;

  // What the threads of a run change, on cache lines apart from what they only read.
  alignas(64) std::mutex mutex_;
  std::priority_queue<std::pair<float, Index>> ready_;
  std::exception_ptr failure_;
  alignas(64) std::atomic<bool> has_ready_ = false;
  std::atomic<int64_t> open_ends_ = 0;  // Tasks without followers that have yet to end.
  alignas(64) std::atomic<bool> has_failed_ = false;
};

}  // namespace reverie::nn
