#include "report/metrics_log.h"

#include <cerrno>
#include <cmath>
#include <nlohmann/json.hpp>
#include <system_error>

#include "core/json.h"

namespace reverie {
namespace {

constexpr int kFormatVersion = 1;

}  // namespace

MetricsLog::MetricsLog(Path path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wx")) {
  if (!file_) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + path_.string());
  }
}

void MetricsLog::write(const Scalars& scalars) {
  Json row = {{"format_version", kFormatVersion}};
  for (const auto& [name, value] : scalars) {
    const bool whole = value == std::floor(value) && std::abs(value) < 0x1p53;
    row[name] = whole ? Json(static_cast<int64_t>(value)) : Json(value);
  }
  if (std::fputs((row.dump() + "\n").c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

}  // namespace reverie
