#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <utility>

#include "base/errors.h"

namespace reverie {

void File::Close::operator()(const int* descriptor) const {
  if (locker == ::getpid()) ::flock(*descriptor, LOCK_UN);  // Or a forked child keeps the lock.
  ::close(*descriptor);
  delete descriptor;
}

File::File(Path path, int flags) : path_(std::move(path)) {
  const int descriptor = ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) fail((flags & O_ACCMODE) == O_RDONLY ? "read" : "write");
  descriptor_.reset(new int(descriptor));
}

File::File(int descriptor, Path path) : path_(std::move(path)), descriptor_(new int(descriptor)) {}

File File::scratch(const Path& folder) {
  std::string name = folder / ".reverie-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  const Path label = "a scratch file in " + folder.string();
  if (descriptor < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + label.string());
  }
  ::unlink(name.c_str());
  return {descriptor, label};
}

void File::write(int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(*descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("write");
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void File::read(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(*descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = ENODATA;
    if (count <= 0) fail("read");
    offset += count;
    bytes = bytes.subspan(count);
  }
}

int64_t File::size() const {
  struct stat status{};
  if (::fstat(*descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

void File::truncate(int64_t size) const {
  if (::ftruncate(*descriptor_, size) != 0) fail("write");
}

void File::sync() const {
  if (::fsync(*descriptor_) != 0 && errno != EINVAL) fail("write");  // Not all folders sync.
}

// Some network file systems have no locks. That counts as success, so that the run can start.
bool File::try_lock() {
  descriptor_.get_deleter().locker = ::getpid();
  return ::flock(*descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool File::is_in_place() const {
  struct stat opened{};
  struct stat named{};
  return ::fstat(*descriptor_, &opened) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void File::fail(std::string_view verb) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          with_real_paths(fmt::format("cannot {} {}", verb, path_.string())));
}

Folder::Folder(const Path& path) : file_(std::filesystem::absolute(path), O_RDONLY | O_DIRECTORY) {}

Path Folder::pinned() const { return fmt::format("/proc/self/fd/{}", *file_.descriptor_); }

Path Folder::path() const {
  const Path given = file_.path_.lexically_normal();
  std::error_code is_gone;
  return equivalent(given, pinned(), is_gone) ? given : read_symlink(pinned());
}

std::string read_file(const Path& path, size_t limit) {
  std::ifstream file(path, std::ios::binary);
  std::string contents;
  std::array<char, 65536> buffer{};
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    contents.append(buffer.data(), file.gcount());
    if (contents.size() > limit) {
      throw InputError("{} is larger than the limit of {} bytes", path.string(), limit);
    }
  }
  if (file.eof()) return contents;
  const int cause = errno;
  const std::string reason = std::generic_category().message(cause);
  if (cause == ENOENT) throw InputError("cannot read {}: {}", path.string(), reason);
  throw Unreadable("cannot read {}: {}", path.string(), reason);
}

Path unfinished_name(const Path& folder) {
  return folder / fmt::format("{}{}.partial", kUnfinished, unique_token());
}

void write_file(const Path& path, std::span<const std::span<const std::byte>> pieces) {
  const Path partial = unfinished_name(path.parent_path());
  try {
    const File file(partial, O_WRONLY | O_CREAT | O_EXCL);
    int64_t size = 0;
    for (const auto piece : pieces)
      file.write(std::exchange(size, size + std::ssize(piece)), piece);
    file.sync();
    rename_durably(partial, path);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw std::system_error(error.code(), with_real_paths("cannot write " + path.string()));
  }
}

void write_file(const Path& path, std::string_view contents) {
  write_file(path, std::array{std::as_bytes(std::span(contents))});
}

bool is_taken(const Path& path) { return exists(std::filesystem::symlink_status(path)); }

Path free_name(const Path& path) {
  Path name = path;
  for (int copy = 2; is_taken(name); ++copy)
    name.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), copy, path.extension().string()));
  return name;
}

std::string unique_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void sync_path(const Path& path) { File(path, O_RDONLY).sync(); }

void rename_durably(const Path& from, const Path& to) {
  std::filesystem::rename(from, to);
  sync_path(std::filesystem::absolute(to).parent_path());
}

void check_format_version(const Path& path, int64_t found, int64_t newest) {
  if (found < 1) throw InputError("{} has the impossible format_version {}", path.string(), found);
  if (found > newest) {
    throw Unreadable("{} has format_version {}, but this release reads only up to {}",
                     path.string(), found, newest);
  }
}

}  // namespace reverie
