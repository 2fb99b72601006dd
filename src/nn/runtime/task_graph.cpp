#include "nn/runtime/task_graph.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <thread>
#include <utility>

#include "base/stopwatch.h"

namespace reverie::nn {
namespace {

constexpr int64_t kTimedRuns = 2;
/// A follower shorter than this runs next on the same thread. It gains more from the warm cache
/// than a more urgent task loses by waiting.
constexpr float kBriefSeconds = 150e-6F;

/// Locks by spinning, because the lock is held for far less time than waking a thread takes.
std::unique_lock<std::mutex> lock_without_sleeping(std::mutex& mutex) {
  for (int tries = 0; !mutex.try_lock(); ++tries) {
    if (tries > 100) std::this_thread::yield();
  }
  return {mutex, std::adopt_lock};
}

}  // namespace

void TaskGraph::for_users(const Extent& extent, const std::function<void(Users&)>& use) {
  const auto cut_at = [&](const void* address) {
    const auto holder = std::prev(users_.upper_bound(address));
    return users_.try_emplace(holder, address, holder->second);
  };
  const auto end = cut_at(extent.end);
  for (auto piece = cut_at(extent.begin); piece != end; ++piece) use(piece->second);
}

void TaskGraph::add(std::vector<Task> side_by_side) {
  const auto first = static_cast<Index>(nodes_.size());
  for (Task& task : side_by_side) {
    const auto self = static_cast<Index>(nodes_.size());
    nodes_.push_back({.work = std::move(task.work), .urgency = static_cast<float>(-self)});
    const auto follow = [&](const std::vector<Index>& earlier) {
      for (const Index leader : earlier) {
        std::vector<Index>& followers = nodes_[leader].followers;
        if (!followers.empty() && followers.back() == self) continue;
        followers.push_back(self);
        ++nodes_[self].leaders;
      }
    };
    for (const Extent& extent : task.extents) {
      // A write need only wait for the readers, if any, because they have waited for the writers.
      for_users(extent, [&](const Users& users) {
        follow(extent.is_written && !users.readers.empty() ? users.readers : users.writers);
      });
    }
  }

  const auto for_extents = [&](bool is_written, const auto& use) {
    for (Index self = first; const Task& task : side_by_side) {
      for (const Extent& extent : task.extents) {
        if (extent.is_written == is_written) use(self, extent);
      }
      ++self;
    }
  };
  // Merge the ranges that one extent overwrites.
  for_extents(true, [&](Index /*self*/, const Extent& extent) {
    if (extent.begin == extent.end) return;
    users_.erase(users_.upper_bound(extent.begin), users_.lower_bound(extent.end));
    users_.insert_or_assign(extent.begin, Users());
  });
  for_extents(true, [&](Index self, const Extent& extent) {
    for_users(extent, [&](Users& users) { users.writers.push_back(self); });
  });
  for_extents(false, [&](Index self, const Extent& extent) {
    for_users(extent, [&](Users& users) {
      const bool is_new = !users.writers.empty() && users.writers.back() >= first;
      (is_new ? users.writers : users.readers).push_back(self);
    });
  });
}

void TaskGraph::run(const Team& team) {
  users_.clear();
  ready_ = {};
  has_ready_ = has_failed_ = false;
  open_ends_ =
      std::ranges::count_if(nodes_, [](const Node& node) { return node.followers.empty(); });
  for (Index i = 0; Node& node : nodes_) {
    node.awaited = node.leaders;
    if (node.leaders == 0) offer(i);
    ++i;
  }
  // More threads than this would only move tasks away from their cached data.
  const double most =
      std::fmin(std::ceil(2 * times_.work / times_.span), times_.work / kBriefSeconds);
  const double useful = runs_ < kTimedRuns ? 1024 : most;
  team(static_cast<int64_t>(std::fmax(useful, 1)), [this] { work_until_done(); });
  if (has_failed_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (runs_++ < kTimedRuns) rank();
}

void TaskGraph::work_until_done() try {
  for (Index next = take(); next != kNone;) {
    perform(nodes_[next]);
    next = release(nodes_[next]);
    if (next == kNone || has_failed_) next = take();
  }
} catch (const std::exception&) {
  const auto lock = lock_without_sleeping(mutex_);
  failure_ = std::current_exception();
  has_failed_ = true;
}

void TaskGraph::perform(Node& node) const {
  if (runs_ >= kTimedRuns) return node.work();
  const Stopwatch clock;
  node.work();
  const auto seconds = static_cast<float>(clock.seconds());
  node.seconds = runs_ == 0 ? seconds : std::min(node.seconds, seconds);
}

TaskGraph::Index TaskGraph::release(const Node& node) {
  if (node.followers.empty()) --open_ends_;
  Index kept = kNone;
  for (Index task : node.followers) {
    Node& follower = nodes_[task];
    if (follower.leaders > 1 && --std::atomic_ref(follower.awaited) > 0) continue;
    if (follower.seconds < kBriefSeconds &&
        (kept == kNone || follower.urgency > nodes_[kept].urgency))
      std::swap(kept, task);
    if (task != kNone) offer(task);
  }
  return kept;
}

void TaskGraph::offer(Index task) {
  const auto lock = lock_without_sleeping(mutex_);
  ready_.emplace(nodes_[task].urgency, task);
  has_ready_.store(true, std::memory_order_relaxed);
}

TaskGraph::Index TaskGraph::take() {
  for (int tries = 0; open_ends_ > 0 && !has_failed_; ++tries) {
    if (!has_ready_.load(std::memory_order_relaxed)) {
      if (tries > 2000) std::this_thread::yield();
      continue;
    }
    const auto lock = lock_without_sleeping(mutex_);
    if (ready_.empty()) continue;
    const Index task = ready_.top().second;
    ready_.pop();
    has_ready_.store(!ready_.empty(), std::memory_order_relaxed);
    return task;
  }
  return kNone;
}

void TaskGraph::rank() {
  times_ = {};
  for (Node& node : std::views::reverse(nodes_)) {
    float later = 0;
    for (const Index follower : node.followers) later = std::max(later, nodes_[follower].urgency);
    node.urgency = node.seconds + later;
    times_.work += node.seconds;
    times_.span = std::max<double>(times_.span, node.urgency);
  }
}

}  // namespace reverie::nn
