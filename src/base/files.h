#pragma once

#include <filesystem>
#include <memory>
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
  int64_t size() const;
  void truncate(int64_t size) const;
  /// Returns once what was written would outlast a power cut.
  void sync() const;
  /// False if another process holds the lock. It ends with this file, or with the process.
  bool try_lock();
  /// False once it has been deleted or replaced.
  bool is_in_place() const;

 private:
  friend class Folder;

  struct Close {
    void operator()(const int* descriptor) const;
    int locker;  // The process that has locked it, or 0.
  };

  File(int descriptor, Path path);
  [[noreturn]] void fail(std::string_view verb) const;

  Path path_;
  std::unique_ptr<const int, Close> descriptor_;
};

/// A folder that is held open, so that nothing else can come to stand for it.
class Folder {
 public:
  explicit Folder(const Path& path);

  /// Leads to this very folder however it is moved, and once it is deleted, nothing can be made
  /// there. It means nothing to other processes.
  Path pinned() const;
  /// Where it is now.
  Path path() const;
  /// As a File's, but a network file system may keep it to one host.
  bool try_lock() { return file_.try_lock(); }

 private:
  File file_;
};

/// Throws InputError if the file is not there or holds more than `limit` bytes, and Unreadable.
std::string read_file(const Path& path, size_t limit);

/// A new name in that folder, for what is still being written. It starts with `kUnfinished`.
Path unfinished_name(const Path& folder);
constexpr std::string_view kUnfinished = ".reverie-";

/// Replaces the file in one step and durably, so that no reader or crash ever sees part of it.
void write_file(const Path& path, std::span<const std::span<const std::byte>> pieces);
void write_file(const Path& path, std::string_view contents);

/// Whether anything has that name, even a broken link.
bool is_taken(const Path& path);
/// `path` if that is not taken, or else the same with -2, -3, … before its extension.
Path free_name(const Path& path);

/// 16 hexadecimal digits that no other call gives, whatever any seed is.
std::string unique_token();

/// Syncs a file, or the names in a folder.
void sync_path(const Path& path);
void rename_durably(const Path& from, const Path& to);

/// Throws InputError unless a stored thing's format is one that this release reads.
void check_format_version(const Path& path, int64_t found, int64_t newest);

}  // namespace reverie
