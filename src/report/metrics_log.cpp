#include "report/metrics_log.h"

#include <fcntl.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"

namespace reverie {
namespace {

constexpr int kFormatVersion = 1;
constexpr int64_t kNever = std::numeric_limits<int64_t>::max();
constexpr int64_t kChunkBytes = 1 << 20;

/// Parses a line of metrics. Returns no values if Reverie did not write the line.
Scalars row_of(std::string_view line, const Path& path) {
  const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!json.contains("format_version") || !json["format_version"].is_number()) return {};
  check_format_version(path, json["format_version"], kFormatVersion);
  Scalars row;
  for (const auto& [name, value] : json.items()) {
    if (value.is_number() && name != "format_version") row[name] = value;
  }
  return row;
}

/// Calls `use` on each complete line, including its newline, until `use` returns false.
void each_line(const File& file, const auto& use) {
  std::string rest;
  for (int64_t offset = 0, size = file.size(); offset < size; offset += kChunkBytes) {
    std::string chunk(std::min(kChunkBytes, size - offset), '\0');
    file.read(offset, std::as_writable_bytes(std::span(chunk)));
    rest += chunk;
    size_t start = 0;
    for (size_t end = 0; (end = rest.find('\n', start)) != std::string::npos; start = end + 1) {
      if (!use(std::string_view(rest).substr(start, end + 1 - start))) return;
    }
    rest.erase(0, start);
  }
}

}  // namespace

MetricsLog::MetricsLog(const Path& path)
    : path_(path), file_(path, O_RDWR | O_CREAT | O_NOFOLLOW) {}

void MetricsLog::rewind(int64_t env_steps, int64_t updates) {
  each_line(file_, [&](std::string_view line) {
    Scalars row = row_of(line, path_);
    const auto passes = [&](const char* name, int64_t limit) {
      return row.contains(name) && row[name] > static_cast<double>(limit);
    };
    if (passes("env_steps", env_steps) || passes("updates", updates)) return false;
    last_ = std::move(row);
    last_start_ = size_;
    size_ += std::ssize(line);
    return true;
  });
  if (file_.size() == size_) return;
  std::string later(file_.size() - size_, '\0');
  file_.read(size_, std::as_writable_bytes(std::span(later)));
  if (!later.ends_with('\n')) later += '\n';
  const File dropped(Path(path_).replace_extension(".dropped.jsonl"),
                     O_WRONLY | O_CREAT | O_NOFOLLOW);
  dropped.write(dropped.size(), std::as_bytes(std::span(later)));
  dropped.sync();
  file_.truncate(size_);
}

void MetricsLog::write(const std::string& step, Scalars scalars) {
  if (!file_.is_in_place() || file_.size() != size_) {  // The file was edited or replaced.
    *this = MetricsLog(path_);
    rewind(kNever, kNever);
  }
  if (last_.contains(step) && last_[step] == scalars.at(step)) {
    scalars.merge(last_);
    file_.truncate(size_ = last_start_);
  }
  Json row = {{"format_version", kFormatVersion}};
  for (const auto& [name, value] : scalars) {
    const bool whole = value == std::floor(value) && std::abs(value) < 0x1p53;
    row[name] = whole ? Json(static_cast<int64_t>(value)) : Json(value);
  }
  const std::string line = row.dump() + "\n";
  try {
    file_.write(size_, std::as_bytes(std::span(line)));
  } catch (const std::system_error&) {
    file_.truncate(size_);
    throw;
  }
  last_ = std::move(scalars);
  last_start_ = size_;
  size_ += std::ssize(line);
}

std::vector<Scalars> read_metrics(const Path& path) try {
  std::vector<Scalars> rows;
  if (!exists(path)) return rows;
  each_line(File(path, O_RDONLY), [&](std::string_view line) {
    if (Scalars row = row_of(line, path); !row.empty()) rows.push_back(std::move(row));
    return true;
  });
  return rows;
} catch (const std::system_error& error) {
  throw Unreadable("{}", error.what());
}

}  // namespace reverie
