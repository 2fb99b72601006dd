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

 private:
  struct Close {
    void operator()(const int* descriptor) const;
  };

  File(int descriptor, Path path);
  [[noreturn]] void fail(std::string_view verb) const;

  Path path_;
  std::unique_ptr<const int, Close> descriptor_;
};

/// Throws InputError if the file cannot be read or holds more than `limit` bytes.
std::string read_file(const Path& path, size_t limit);

/// Replaces the file in one step, so that a reader never sees part of it.
void write_file(const Path& path, std::string_view contents);

/// Throws InputError unless a stored thing's format is one that this release reads.
void check_format_version(const Path& path, int64_t found, int64_t newest);

}  // namespace reverie
