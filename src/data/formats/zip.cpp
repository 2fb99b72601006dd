#include "data/formats/zip.h"

#include <zip.h>

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "data/formats/formats.h"

namespace reverie::data {

ZipFile::ZipFile(const Path& file) {
  zip_t* const opened = zip_open(file.c_str(), ZIP_RDONLY, nullptr);
  if (opened == nullptr) throw InputError("the zip archive is damaged or truncated");
  archive_.reset(opened, zip_discard);
}

std::vector<std::string> ZipFile::names() const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* const name = zip_get_name(archive_.get(), i, 0);
    if (name == nullptr) throw InputError("the zip archive is damaged");
    const std::string file = Path(name).filename();
    if (file == "[Content_Types].xml") throw InputError("this is a workbook; save it as CSV");
    if (file == ".zarray" || file == "zarr.json") refuse_zarr();
    if (file.ends_with(".npy") || (!file.empty() && !file.starts_with('.')))
      names.emplace_back(name);
  }
  std::ranges::sort(names, natural_less);
  return names;
}

Lines::Fill ZipFile::open(const std::string& name) const {
  zip_file_t* const opened = zip_fopen(archive_.get(), name.c_str(), 0);
  if (opened == nullptr) throw InputError("{}", zip_strerror(archive_.get()));
  const auto close = [alive = archive_](zip_file_t* entry) { zip_fclose(entry); };
  return [entry = std::shared_ptr<zip_file_t>(opened, close)](std::span<char> buffer) {
    const zip_int64_t count = zip_fread(entry.get(), buffer.data(), buffer.size());
    if (count < 0) throw InputError("it is damaged ({})", zip_file_strerror(entry.get()));
    return static_cast<size_t>(count);
  };
}

void read_zip(const Path& file, const ReadContext& reading) {
  const ZipFile archive(file);
  const std::vector<std::string> names = archive.names();
  if (!names.empty() &&
      std::ranges::all_of(names, [](auto& name) { return name.ends_with(".npy"); }))
    return read_npz(archive, reading);
  for (const std::string& name : names) {
    ReadContext inside = reading;
    inside.submit = [&](ReadContext::Task task) {
      reading.submit([name, task = std::move(task)] {
        Block block = within(name, task);
        block.source.file = name;
        return block;
      });
    };
    within(name, [&] { read_text(Lines([&] { return archive.open(name); }), inside); });
  }
}

}  // namespace reverie::data
