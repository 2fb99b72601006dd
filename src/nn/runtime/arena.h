#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>

namespace reverie::nn {

/// First fit in one range of addresses, so memory in use stays near the peak of live tensors
/// whatever their sizes. Pages cost nothing until they are touched.
class Arena {
 public:
  /// A block that is given back rests until that many more bytes have been.
  explicit Arena(size_t size, size_t resting_bytes = 0);
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  bool owns(const void* block) const {
    return base_ != nullptr && block >= base_ && block < base_ + size_;
  }

  /// Null when there is no room.
  void* take(size_t size);
  void give_back(void* block);
  /// Never uses the present gaps between blocks again, unless they come to more than `most` bytes.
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

/// Sets whether this thread's large CPU tensors come from the process's arena, and returns the old
/// choice.
///
/// An update allocates the same buffers every time. malloc hands large ones back to the system,
/// which must then map and zero their pages again; the arena keeps them. Tensors that other code
/// in the process allocates are not affected.
bool use_arena(bool enabled);

}  // namespace reverie::nn
