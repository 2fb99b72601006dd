#include "replay/disk.h"

namespace reverie {

void ScratchDisk::write(int64_t offset, std::span<const std::byte> bytes) {
  if (!file_) {
    Path folder = std::filesystem::absolute(folder_);
    while (!std::filesystem::is_directory(folder)) folder = folder.parent_path();
    file_ = File::scratch(folder);
  }
  file_->write(offset, bytes);
}

void ScratchDisk::read(int64_t offset, std::span<std::byte> bytes) const {
  if (!file_) throw std::logic_error("nothing has been written");
  file_->read(offset, bytes);
}

}  // namespace reverie
