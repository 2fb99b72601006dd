#include "nn/runtime/arena.h"

#include <c10/core/CPUAllocator.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "base/machine.h"

namespace reverie::nn {
namespace {

constexpr size_t kSmallest = 16 << 10;  // malloc reuses smaller blocks by itself.
constexpr size_t kAlignment = 64;

thread_local bool uses_arena = false;

/// Wraps libtorch's CPU allocator, and forwards the requests that the arena does not serve.
class Allocator final : public c10::Allocator {
 public:
  /// Returns the allocator, which is never destroyed because tensors may outlive any static object.
  static Allocator& installed() {
    static auto* const instance = new Allocator();
    return *instance;
  }

  c10::DataPtr allocate(size_t size) override {
    void* block = uses_arena && size >= kSmallest ? arena_.take(size) : nullptr;
    if (block == nullptr) block = next_->raw_allocate(size);
    return {block, block, &release, c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return &release; }

  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }

 private:
  Allocator() { c10::SetCPUAllocator(this); }

  static void release(void* block) {
    Allocator& self = installed();
    if (self.arena_.owns(block)) {
      self.arena_.give_back(block);
    } else {
      self.next_->raw_deallocate(block);
    }
  }

  c10::Allocator* next_ = c10::GetCPUAllocator();
  Arena arena_{static_cast<size_t>(memory_bytes())};
};

}  // namespace

Arena::Arena(size_t size, size_t resting_bytes) : size_(size), most_resting_bytes_(resting_bytes) {
  void* const range = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) return;
  madvise(range, size, MADV_HUGEPAGE);
  untouched_ = base_ = static_cast<std::byte*>(range);
  free_.emplace(base_, size);
}

Arena::~Arena() {
  if (base_ != nullptr) munmap(base_, size_);
}

void* Arena::take(size_t size) {
  size = (size + kAlignment - 1) / kAlignment * kAlignment;
  const std::scoped_lock lock(mutex_);
  const auto gap = std::ranges::find_if(free_, [&](auto& entry) { return entry.second >= size; });
  if (gap == free_.end()) return nullptr;
  const auto [start, room] = *gap;
  free_.erase(gap);
  if (room > size) free_.emplace(start + size, room - size);
  taken_.emplace(start, size);
  untouched_ = std::max(untouched_, start + size);
  return start;
}

void Arena::give_back(void* block) {
  const std::scoped_lock lock(mutex_);
  resting_.push_back(block);
  for (resting_bytes_ += taken_.at(block); resting_bytes_ > most_resting_bytes_;
       resting_.pop_front()) {
    resting_bytes_ -= taken_.at(resting_.front());
    free(resting_.front());
  }
}

void Arena::abandon_gaps(size_t most) {
  const std::scoped_lock lock(mutex_);
  auto idle = static_cast<size_t>(untouched_ - base_) + resting_bytes_;
  for (const auto& [block, size] : taken_) idle -= size;
  if (idle > most) return;
  for (void* const block : std::exchange(resting_, {})) taken_.erase(block);
  resting_bytes_ = 0;
  free_ = {{untouched_, base_ + size_ - untouched_}};
}

void Arena::free(void* block) {
  const auto gap =
      free_.emplace(static_cast<std::byte*>(block), taken_.extract(block).mapped()).first;
  join_with_next(gap);
  if (gap != free_.begin()) join_with_next(std::prev(gap));
}

void Arena::join_with_next(Gaps::iterator gap) {
  const auto next = std::next(gap);
  if (next == free_.end() || gap->first + gap->second != next->first) return;
  gap->second += next->second;
  free_.erase(next);
}

bool use_arena(bool enabled) {
  if (enabled) Allocator::installed();
  return std::exchange(uses_arena, enabled);
}

}  // namespace reverie::nn
