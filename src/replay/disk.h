#pragma once

#include <span>

#include "core/files.h"

namespace reverie {

/// Where a tape's bytes go when they leave memory. Failures throw std::system_error.
class Disk {
 public:
  virtual ~Disk() = default;

  /// Bytes are written once each, in order.
  virtual void write(int64_t offset, std::span<const std::byte> bytes) = 0;
  /// May be called from several threads at once.
  virtual void read(int64_t offset, std::span<std::byte> bytes) const = 0;
};

/// A file with no name, which goes when the process does. It is made at the first write, in
/// `folder` or else in the nearest folder above it that exists.
class ScratchDisk final : public Disk {
 public:
  explicit ScratchDisk(Path folder) : folder_(std::move(folder)) {}

  void write(int64_t offset, std::span<const std::byte> bytes) override;
  void read(int64_t offset, std::span<std::byte> bytes) const override;

 private:
  Path folder_;
  std::optional<File> file_;
};

}  // namespace reverie
