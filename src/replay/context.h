#pragma once

#include <deque>

#include "replay/byte_log.h"

namespace reverie {

/// Pages of states in one nameless file, which the system keeps in memory as far as that is free.
class StatePages {
 public:
  static constexpr int64_t kStates = 64;  // In a page.

  StatePages(int64_t state_bytes, Path folder)
      : state_bytes_(state_bytes), disk_(std::move(folder)) {}

  int64_t state_bytes() const { return state_bytes_; }
  ScratchDisk& disk() { return disk_; }
  /// The offset of a page that no one has.
  int64_t take();
  void give_back(int64_t page) { free_.push_back(page); }

 private:
  int64_t state_bytes_;
  ScratchDisk disk_;
  int64_t count_ = 0;
  std::vector<int64_t> free_;
};

/// A model's states at one stream's slots. Unlike the slots themselves they are rewritten, so each
/// checkpoint saves them all.
class ContextTable {
 public:
  /// Copies are saved in numbered folders under `folder`.
  ContextTable(std::shared_ptr<StatePages> pages, Path folder)
      : pages_(std::move(pages)), state_bytes_(pages_->state_bytes()), folder_(std::move(folder)) {}

  /// One or more states, from `slot` on. Slots that this passes over get zeros, and those that have
  /// left the table stay out.
  void put(int64_t slot, std::span<const std::byte> states);
  /// The same; false if the table does not hold them.
  bool get(int64_t slot, std::span<std::byte> states) const;
  void drop_before(int64_t slot);

  /// As a Stream's. The first returns false if the copy that it should restore is gone. The
  /// states of `others` go into the same files.
  bool serialize(const Archive& archive, std::span<ContextTable> others = {});
  void discard_before(const Archive& checkpoint) const;

 private:
  void write_to(ByteLog& byte_log) const;
  /// Takes `count` states from the `first` on.
  void read_from(const ByteLog& byte_log, int64_t first, int64_t count);
  /// Calls `use(offset, bytes)` for each page that the states touch.
  void by_page(int64_t slot, auto states, const auto& use) const;

  std::shared_ptr<StatePages> pages_;
  int64_t state_bytes_;
  Path folder_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  std::deque<int64_t> own_pages_;  // The first has `begin_`.
  int64_t copies_ = 0;
};

}  // namespace reverie
