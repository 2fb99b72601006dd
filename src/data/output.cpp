#include "data/output.h"

#include <unistd.h>

#include "base/errors.h"
#include "data/codecs/numbers.h"
#include "data/formats/formats.h"

namespace reverie::data {
namespace {

namespace fs = std::filesystem;

Path without_slash(const Path& path) {
  const Path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

bool is_parquet(const Path& path) { return lowercase(path.extension().string()) == ".parquet"; }

}  // namespace

void Output::check(const Path& path) {
  std::error_code unreadable;
  const bool is_free =
      !fs::exists(fs::symlink_status(path, unreadable)) ||
      (fs::is_directory(path) && fs::is_empty(path, unreadable) && !is_parquet(path));
  if (!is_free) throw InputError("{} exists already; choose a new path", path.string());
  if (!is_parquet(path) && looks_like_data(path)) {
    throw InputError(
        "cannot write {}: give a .parquet file for RLlib's format, or a folder for Minari's",
        path.string());
  }
}

Output::Output(WriterOptions options)
    : path_(without_slash(options.path)),
      partial_(path_.parent_path() /
               fmt::format(".{}.partial-{}", path_.filename().string(), getpid())),
      layouts_(options.layouts) {
  try {
    fs::create_directories(path_.parent_path());
    options.path = partial_;
    options.name = path_.filename();
    writer_ = is_parquet(path_) ? rllib_writer(options) : minari_writer(options);
  } catch (const std::runtime_error& error) {
    std::error_code ignored;
    fs::remove_all(partial_, ignored);
    throw InputError("cannot write {}: {}", path_.string(), error.what());
  }
}

Output::~Output() {
  writer_ = nullptr;
  std::error_code ignored;
  fs::remove_all(partial_, ignored);
}

void Output::add(EpisodeFragment episode, bool is_final_known) {
  const auto as_declared = [](Arrays& values, const GymSpace& layout) {
    for (const auto& [key, leaf] : layout) values[key] = cast(std::move(values[key]), leaf.dtype);
  };
  as_declared(episode.observation, layouts_.observation);
  as_declared(episode.action, layouts_.action);
  writing([&] { writer_->add(episode, is_final_known); });
}

void Output::finish() {
  writing([&] {
    writer_->finish();
    writer_ = nullptr;
    check(path_);
    fs::rename(partial_, path_);
  });
}

void Output::writing(const std::function<void()>& work) const try {
  work();
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("cannot write {}: {}", path_.string(), error.what()));
}

}  // namespace reverie::data
