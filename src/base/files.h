#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace reverie {

using Path = std::filesystem::path;

/// An open file, read and written by offset. Failures throw a std::system_error that names the
/// file.
class File {
 public:
  /// `flags` are those of open(2).
  File(Path path, int flags);
  /// Creates an unnamed temporary file in `folder`.
  static File scratch(const Path& folder);

  void write(int64_t offset, std::span<const std::byte> bytes) const;
  /// Fills `bytes` from `offset`. Throws if the file ends early.
  void read(int64_t offset, std::span<std::byte> bytes) const;
  int64_t size() const;
  void truncate(int64_t size) const;
  /// Returns once everything written would survive a power cut.
  void sync() const;
  /// Locks the file, or returns false if another process holds the lock. The lock ends when the
  /// file is closed or the process exits.
  bool try_lock();
  /// Returns false once the file has been deleted or replaced.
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

/// A folder that is held open, so that another folder at the same path is never mistaken for it.
class Folder {
 public:
  explicit Folder(const Path& path);

  /// Returns a /proc/self/fd path that leads to this folder even after a move. Once the folder is
  /// deleted, nothing can be created under that path. It is valid only in this process.
  Path pinned() const;
  /// Returns the folder's current path.
  Path path() const;
  /// Works like `File::try_lock`, but on a network file system other hosts may not see the lock.
  bool try_lock() { return file_.try_lock(); }

 private:
  File file_;
};

/// Returns a file's contents. Throws InputError if the file is missing or larger than `limit`
/// bytes, and Unreadable for any other failure.
std::string read_file(const Path& path, size_t limit);

/// Returns a new path in `folder` for something still being written. Its name starts with
/// `kUnfinished`.
Path unfinished_name(const Path& folder);
constexpr std::string_view kUnfinished = ".reverie-";

/// Replaces the file atomically and durably, so that no reader or crash sees a partial file.
void write_file(const Path& path, std::span<const std::span<const std::byte>> pieces);
void write_file(const Path& path, std::string_view contents);

/// Returns whether anything exists at `path`, even a broken link.
bool is_taken(const Path& path);
/// Returns `path` if it is free, or else adds -2, -3, … before its extension.
Path free_name(const Path& path);

/// Returns 16 random hexadecimal digits, independent of any seed.
std::string unique_token();

/// Syncs a file, or a folder's entries, to disk.
void sync_path(const Path& path);
void rename_durably(const Path& from, const Path& to);

/// Throws InputError unless this release can read format version `found`.
void check_format_version(const Path& path, int64_t found, int64_t newest);

}  // namespace reverie
