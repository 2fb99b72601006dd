#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

namespace reverie::nn {

/// A first-fit allocator over one range of addresses. Its memory use stays near the peak size of
/// the live tensors, whatever their sizes. A page uses no memory until it is touched.
class Arena {
 public:
  /// A freed block is not reused until blocks of about `resting_bytes` more have been freed.
  explicit Arena(size_t size, size_t resting_bytes = 0);
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  bool owns(const void* block) const {
    return base_ != nullptr && block >= base_ && block < base_ + size_;
  }

  /// Returns a block, or null if there is no room.
  void* take(size_t size);
  void give_back(void* block);
  /// Stops reusing the current gaps between blocks. Does nothing if the gaps total more than `most`
  /// bytes.
  void abandon_gaps(size_t most);

 private:
  using Gaps = std::map<std::byte*, size_t>;

  void free(void* block);
  void join_with_next(Gaps::iterator gap);

  std::byte* base_ = nullptr;
  size_t size_;
  std::mutex mutex_;
  Gaps free_;
  std::unordered_map<void*, size_t> taken_;
  std::deque<void*> resting_;
  size_t resting_bytes_ = 0;
  size_t most_resting_bytes_;
  std::byte* untouched_ = nullptr;  // No block has reached this far.
};

/// Sets whether this thread's large CPU tensors come from the process's arena, and returns the
/// previous setting.
///
/// An update allocates the same buffers every time. malloc returns large buffers to the system,
/// which must then map and zero their pages again. The arena keeps those pages. Tensors that other
/// code in the process allocates are not affected.
bool use_arena(bool enabled);

}  // namespace reverie::nn
