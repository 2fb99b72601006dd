#pragma once

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace reverie {

/// A lock that admits threads one at a time, in order of arrival. Locking it again from the thread
/// that holds it throws.
class CallLock {
 public:
  class Guard {
   public:
    explicit Guard(CallLock& turns) : calls_(turns) {
      if (calls_.holder_ == std::this_thread::get_id())
        throw std::runtime_error(
            "a trainer cannot be used from inside its own iteration, for example by its "
            "environment");
      const std::scoped_lock next(calls_.queue_);
      calls_.mutex_.lock();
      calls_.holder_ = std::this_thread::get_id();
    }
    ~Guard() {
      calls_.holder_ = std::thread::id();
      calls_.mutex_.unlock();
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    CallLock& calls_;
  };

 private:
  std::mutex queue_;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

}  // namespace reverie
