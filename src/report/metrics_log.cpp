#include "report/metrics_log.h"

#include <fcntl.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/errors.h"
#include "core/json.h"

namespace reverie {
namespace {

constexpr int kFormatVersion = 1;

/// Calls `use(row, its bytes)` for each line that is whole, until that returns false. A line that
/// is not a row comes as an empty one.
void each_row(const Path& path, const auto& use) {
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line) && !file.eof();) {
    const Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    Scalars row;
    if (json.is_object()) {
      for (const auto& [name, value] : json.items()) {
        if (value.is_number()) row[name] = value;
      }
    }
    if (const auto version = row.extract("format_version")) {
      check_format_version(path, std::llround(version.mapped()), kFormatVersion);
    }
    if (!use(row, std::ssize(line) + 1)) return;
  }
}

}  // namespace

MetricsLog::MetricsLog(const Path& path, bool must_be_new)
    : path_(path), file_(path, O_RDWR | O_CREAT | (must_be_new ? O_EXCL : 0)) {
  if (!file_.try_lock())
    throw InputError("another process is training in {}, or a Trainer that has not been closed",
                     path.parent_path().string());
}

void MetricsLog::rewind(int64_t env_steps, int64_t updates) {
  each_row(path_, [&](Scalars row, int64_t bytes) {
    if (row["env_steps"] > static_cast<double>(env_steps) ||
        row["updates"] > static_cast<double>(updates))
      return false;
    last_ = std::move(row);
    last_start_ = size_;
    size_ += bytes;
    return true;
  });
  file_.truncate(size_);
}

void MetricsLog::write(const std::string& step, Scalars scalars) {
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

std::vector<Scalars> read_metrics(const Path& path) {
  std::vector<Scalars> rows;
  each_row(path, [&](Scalars row, int64_t /*bytes*/) {
    if (!row.empty()) rows.push_back(std::move(row));
    return true;
  });
  return rows;
}

}  // namespace reverie
