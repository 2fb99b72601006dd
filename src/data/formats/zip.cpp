#include <zip.h>

#include <algorithm>
#include <memory>

#include "base/errors.h"
#include "base/text.h"
#include "data/formats/formats.h"

namespace reverie::data {
namespace {

/// Without folders, and the hidden files that some systems add.
std::vector<std::string> entries_of(zip_t* archive) {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* const name = zip_get_name(archive, i, 0);
    if (name == nullptr) throw InputError("the zip archive is damaged");
    const std::string file = Path(name).filename();
    if (file == "[Content_Types].xml") throw InputError("this is a workbook; save it as CSV");
    if (!file.empty() && !file.starts_with('.')) names.emplace_back(name);
  }
  std::ranges::sort(names, natural_less);
  return names;
}

void read_entry(zip_t* archive, const std::string& name, const ReadContext& reading) {
  const auto open = [&]() -> Lines::Fill {
    zip_file_t* const opened = zip_fopen(archive, name.c_str(), 0);
    if (opened == nullptr) throw InputError("{}", zip_strerror(archive));
    return [entry = std::shared_ptr<zip_file_t>(opened, zip_fclose)](std::span<char> buffer) {
      const zip_int64_t count = zip_fread(entry.get(), buffer.data(), buffer.size());
      if (count < 0) throw InputError("it is damaged ({})", zip_file_strerror(entry.get()));
      return static_cast<size_t>(count);
    };
  };
  ReadContext inside = reading;
  inside.submit = [&](ReadContext::Task task) {
    reading.submit([name, task = std::move(task)] {
      Block block = within(name, task);
      block.source.file = name;
      return block;
    });
  };
  read_text(Lines(open), inside);
}

}  // namespace

void read_zip(const Path& file, const ReadContext& reading) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) throw InputError("the zip archive is damaged or cut off");
  for (const std::string& name : entries_of(archive.get())) {
    within(name, [&] { read_entry(archive.get(), name, reading); });
  }
}

}  // namespace reverie::data
