#include "replay/shared_disk.h"

#include <algorithm>

#include "base/errors.h"
#include "replay/byte_log.h"

namespace reverie {

struct SharedDisk::Log {
  SegmentDisk disk;
  int64_t end = 0;
};

class SharedDisk::Part final : public Disk {
 public:
  explicit Part(std::shared_ptr<Log> log) : log_(std::move(log)) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override {
    log_->disk.write(log_->end, bytes);
    offsets_.push_back(offset);
    places_.push_back(log_->end);
    log_->end += std::ssize(bytes);
  }

  void read(int64_t offset, std::span<std::byte> bytes) const override {
    for (int64_t piece = piece_at(offset); !bytes.empty(); ++piece) {
      const bool is_last = piece + 1 == std::ssize(offsets_);
      const int64_t count =
          is_last ? std::ssize(bytes) : std::min(std::ssize(bytes), offsets_[piece + 1] - offset);
      log_->disk.read(places_.at(piece) + offset - offsets_.at(piece), bytes.first(count));
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

  /// A byte log restores whole blocks, so the entire block that contains `begin` is kept.
  void serialize(const Archive& archive, int64_t begin, int64_t end) override {
    const int64_t kept = begin / ByteLog::kBlockBytes * ByteLog::kBlockBytes;
    const int64_t unneeded = std::max<int64_t>(0, piece_at(kept));
    for (Shape* pieces : {&offsets_, &places_})
      pieces->erase(pieces->begin(), pieces->begin() + unneeded);
    archive("offsets", offsets_);
    archive("places", places_);
    if (offsets_.size() != places_.size() || !std::ranges::is_sorted(offsets_) ||
        (end > 0 && piece_at(kept) < 0))
      throw InputError("the index of the replay buffer is damaged");
  }

  int64_t first_place() const { return places_.empty() ? log_->end : places_.front(); }

 private:
  int64_t piece_at(int64_t offset) const {
    return std::ranges::upper_bound(offsets_, offset) - offsets_.begin() - 1;
  }

  std::shared_ptr<Log> log_;
  Shape offsets_;  // Where each piece starts in the stream's own log.
  Shape places_;   // Where each piece starts in the shared log.
};

SharedDisk::SharedDisk(Path folder, int64_t parts)
    : log_(std::make_shared<Log>(Log{.disk = SegmentDisk(std::move(folder))})), parts_(parts) {
  for (auto& part : parts_) part = std::make_shared<Part>(log_);
}

std::shared_ptr<Disk> SharedDisk::part(int64_t index) const { return parts_.at(index); }

void SharedDisk::serialize(const Archive& archive) {
  begin_ = log_->end;
  for (const auto& part : parts_) begin_ = std::min(begin_, part->first_place());
  archive("begin", begin_);
  archive("end", log_->end);
  log_->disk.serialize(archive, begin_, log_->end);
}

void SharedDisk::discard_before(const Archive& checkpoint) const {
  int64_t needed = 0;
  if (!checkpoint.is_empty()) checkpoint("begin", needed);
  // If the replay buffer was lost and restarted, an older checkpoint's offset may be too large.
  log_->disk.discard_before(std::min(needed, begin_));
}

}  // namespace reverie
