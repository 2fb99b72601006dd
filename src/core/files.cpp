#include "core/files.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/errors.h"

namespace reverie {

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
  if (!file.eof()) {
    throw InputError("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  }
  return contents;
}

void write_file(const Path& path, std::string_view contents) {
  const Path partial = Path(path) += ".partial";
  std::ofstream file(partial, std::ios::binary);
  file << contents;
  file.close();
  if (!file) {
    const std::error_code cause(errno, std::generic_category());
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw std::system_error(cause, "cannot write " + path.string());
  }
  std::filesystem::rename(partial, path);
}

void check_format_version(const Path& path, int64_t found, int64_t newest) {
  if (found < 1 || found > newest) {
    throw InputError("{} has format_version {}, but this release reads only up to {}",
                     path.string(), found, newest);
  }
}

}  // namespace reverie
