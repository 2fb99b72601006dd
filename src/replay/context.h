#pragma once

#include <deque>

#include "replay/byte_log.h"

namespace reverie {

/// Pages of model states in one unnamed file, which the OS caches in memory when there is room.
class StatePages {
 public:
  static constexpr int64_t kStates = 64;  // States per page.

  StatePages(int64_t state_bytes, Path folder)
      : state_bytes_(state_bytes), disk_(std::move(folder)) {}

  int64_t state_bytes() const { return state_bytes_; }
  ScratchDisk& disk() { return disk_; }
  /// Allocates an unused page, and returns its offset.
  int64_t take();
  void give_back(int64_t page) { free_.push_back(page); }

 private:
  int64_t state_bytes_;
  ScratchDisk disk_;
  int64_t count_ = 0;
  std::vector<int64_t> free_;
};

/// The model's state at each slot of one stream. States are overwritten during training, unlike the
/// slots themselves, so each checkpoint saves a full copy of the table.
class ContextTable {
 public:
  /// Copies are saved in numbered folders under `folder`.
  ContextTable(std::shared_ptr<StatePages> pages, Path folder)
      : pages_(std::move(pages)), state_bytes_(pages_->state_bytes()), folder_(std::move(folder)) {}

  /// Stores one or more consecutive states, starting at `slot`. Any skipped slots are filled with
  /// zeros. States for slots that were already dropped are ignored.
  void put(int64_t slot, std::span<const std::byte> states);
  /// Reads consecutive states, starting at `slot`. Returns false if the table does not hold them.
  bool get(int64_t slot, std::span<std::byte> states) const;
  void drop_before(int64_t slot);

  /// Saves or restores the table. The states of `others` share the same files. Returns false if the
  /// copy to restore is missing.
  bool serialize(const Archive& archive, std::span<ContextTable> others = {});
  /// Deletes the saved copies that are older than the one that `checkpoint` needs.
  void discard_before(const Archive& checkpoint) const;

 private:
  void write_to(ByteLog& byte_log) const;
  /// Loads `count` states from the log, starting at state number `first`.
  void read_from(const ByteLog& byte_log, int64_t first, int64_t count);
  /// Calls `use(offset, bytes)` for each page that the states touch.
  void by_page(int64_t slot, auto states, const auto& use) const;

  std::shared_ptr<StatePages> pages_;
  int64_t state_bytes_;
  Path folder_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  std::deque<int64_t> own_pages_;  // The first page contains slot `begin_`.
  int64_t copies_ = 0;
};

}  // namespace reverie
