// Preloaded into the program, this stands in for a crash and for poor file systems:
//   FAULT_KILL_AT=N      dies just before the Nth call that syncs, renames or deletes
//   FAULT_NO_LINKS=1     has no symbolic links
//   FAULT_READING=NAME   fails to read any file with that in its path
//   FAULT_SYNCING=NAME   fails to sync such a file, once
#include <dlfcn.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void count_change() {
  static const char* const fatal = std::getenv("FAULT_KILL_AT");
  static int64_t changes = 0;
  if (fatal != nullptr && ++changes == std::strtoll(fatal, nullptr, 10)) std::_Exit(137);
}

bool is_named_in(const char* variable, int descriptor) {
  const char* const name = std::getenv(variable);
  if (name == nullptr) return false;
  std::error_code ignored;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
  return path.find(name) != std::string::npos;
}

int fail(int cause) {
  errno = cause;
  return -1;
}

}  // namespace

// Each takes the place of the C library's function that its label names.
#pragma GCC visibility push(default)
int faulty_fsync(int descriptor) asm("fsync");
int faulty_rename(const char* from, const char* to) asm("rename");
int faulty_remove(const char* path) asm("remove");
int faulty_symlink(const char* target, const char* path) asm("symlink");
ssize_t faulty_read(int descriptor, void* bytes, size_t size) asm("read");
ssize_t faulty_pread(int descriptor, void* bytes, size_t size, off_t offset) asm("pread");
#pragma GCC visibility pop

int faulty_fsync(int descriptor) {
  count_change();
  static int64_t syncs = 0;
  if (is_named_in("FAULT_SYNCING", descriptor) && ++syncs == 1) return fail(EIO);
  return real<decltype(faulty_fsync)>("fsync")(descriptor);
}

int faulty_rename(const char* from, const char* to) {
  count_change();
  return real<decltype(faulty_rename)>("rename")(from, to);
}

int faulty_remove(const char* path) {
  count_change();
  return real<decltype(faulty_remove)>("remove")(path);
}

int faulty_symlink(const char* target, const char* path) {
  if (std::getenv("FAULT_NO_LINKS") != nullptr) return fail(EOPNOTSUPP);
  return real<decltype(faulty_symlink)>("symlink")(target, path);
}

ssize_t faulty_read(int descriptor, void* bytes, size_t size) {
  if (is_named_in("FAULT_READING", descriptor)) return fail(EIO);
  return real<decltype(faulty_read)>("read")(descriptor, bytes, size);
}

ssize_t faulty_pread(int descriptor, void* bytes, size_t size, off_t offset) {
  if (is_named_in("FAULT_READING", descriptor)) return fail(EIO);
  return real<decltype(faulty_pread)>("pread")(descriptor, bytes, size, offset);
}
