#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace reverie {

using Path = std::filesystem::path;

/// An open file, read and written by offset. Failures throw std::system_error, naming it.
class File {
 public:
  /// `flags` are those of open(2).
  File(Path path, int flags);
  /// A new file in `folder` that has no name.
  static File scratch(const Path& folder);

  void write(int64_t offset, std::span<const std::byte> bytes) const;
  /// Fails if the file ends early.
  void read(int64_t offset, std::span<std::byte> bytes) const;
  void truncate(int64_t size) const;
  /// Returns once what was written would outlast a power cut.
  void sync() const;
  /// False if another process holds the lock. It ends with this file, or with the process.
  bool try_lock();
  /// False once it has been deleted or replaced.
  bool is_in_place() const;

 private:
  struct Close {
    void operator()(const int* descriptor) const;
    int locker;  // The process that has locked it, or 0.
  };

  File(int descriptor, Path path);
  [[noreturn]] void fail(std::string_view verb) const;

  Path path_;
  std::unique_ptr<const int, Close> descriptor_;
};

/// Throws InputError if the file cannot be read or holds more than `limit` bytes.
std::string read_file(const Path& path, size_t limit);

/// Replaces the file in one step and durably, so that no reader or crash ever sees part of it.
void write_file(const Path& path, std::span<const std::span<const std::byte>> pieces);
void write_file(const Path& path, std::string_view contents);

/// Syncs a file, or the names in a folder.
void sync_path(const Path& path);
void rename_durably(const Path& from, const Path& to);

/// Throws InputError unless a stored thing's format is one that this release reads.
void check_format_version(const Path& path, int64_t found, int64_t newest);

}  // namespace reverie
