#pragma once

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <thread>

namespace reverie {

/// Lets one thread in at a time, in the order that they come, and refuses a call from inside a
/// call.
class Turns {
 public:
  class Turn {
   public:
    explicit Turn(Turns& turns) : turns_(turns) {
      if (turns_.holder_ == std::this_thread::get_id())
        throw std::runtime_error(
            "a trainer cannot be used from inside its own round, as by its environment");
      const std::scoped_lock next(turns_.queue_);
      turns_.mutex_.lock();
      turns_.holder_ = std::this_thread::get_id();
    }
    ~Turn() {
      turns_.holder_ = std::thread::id();
      turns_.mutex_.unlock();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    Turns& turns_;
  };

 private:
  std::mutex queue_;
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

}  // namespace reverie
