#include "run/shelf.h"

#include <algorithm>
#include <ranges>

#include "core/errors.h"
#include "core/text.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

/// The rename comes first, so that a crash cannot leave half a checkpoint under a whole one's name.
void remove_checkpoint(const Path& folder) {
  const Path doomed = Path(folder) += ".partial";
  fs::rename(folder, doomed);
  fs::remove_all(doomed);
}

}  // namespace

Shelf::Shelf(const Path& run) : folder_(run / "checkpoints") {}

std::vector<Path> Shelf::folders(std::string_view prefix) const {
  std::vector<Path> found;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder_, missing)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && !entry.path().has_extension()) found.push_back(entry.path());
  }
  std::ranges::sort(std::views::reverse(found), natural_less);
  return found;
}

std::optional<Manifest> Shelf::find_best() const {
  std::optional<Manifest> best;
  for (const std::string_view prefix : {"step-", "best-"}) {
    for (const Path& folder : folders(prefix)) {
      try {
        const Manifest manifest(folder);
        if (manifest.is_intact && manifest.merit && (!best || manifest.merit > best->merit))
          best = manifest;
      } catch (const InputError&) {
        continue;
      }
    }
  }
  return best;
}

Path Shelf::open_newest(const std::function<void(const Path&)>& open, std::FILE* messages) const {
  std::vector<std::string> faults;
  for (const Path& folder : resumable()) {
    try {
      open(folder);
    } catch (const LaterFormat&) {
      throw;
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
      continue;
    }
    for (const std::string& fault : faults) {
      if (messages != nullptr)
        fmt::print(messages, "reverie: {}; using {} instead\n", fault, folder.filename().string());
    }
    return folder;
  }
  if (!faults.empty()) throw InputError("{}", faults[0]);
  throw InputError("'{}' holds no checkpoint; give the folder that `train` wrote to",
                   run().string());
}

void Shelf::go_on_from(const Path& resumed) {
  for (const Path& folder : resumable()) {
    if (folder == resumed) break;
    const Path aside = Path(folder) += ".damaged";
    fs::remove_all(aside);
    fs::rename(folder, aside);
  }
  fs::create_directories(folder_);
  for (const Path& path : std::vector<Path>(fs::directory_iterator(folder_), {})) {
    if (path.extension() == ".partial") fs::remove_all(path);
  }
  if (const std::optional<Manifest> best = find_best()) {
    best_ = best->folder;
    best_merit_ = best->merit;
  }
  if (!best_merit_) best_ = resumed;
  if (!resumed.empty()) link("latest", resumed);
  if (!best_.empty()) link("best", best_);
}

void Shelf::save(const Plan& plan, const Counters& counters, std::optional<double> merit,
                 const Parts& parts) {
  const bool resumes = parts.contains("state");
  Path path =
      folder_ / fmt::format("{}-{:09}", resumes ? "step" : "best", counters.steps(plan.config));
  // A run that was stopped inside an iteration comes to the same step again.
  if (const std::vector<Path> same = folders(path.filename().string()); !same.empty()) {
    const std::string suffix = same[0].string().substr(path.string().size());
    path += fmt::format("-{}", suffix.empty() ? 2 : std::strtoll(&suffix[1], nullptr, 10) + 1);
  }
  save_checkpoint(path, plan, counters, merit, parts);
  if (resumes) link("latest", path);
  if (merit >= best_merit_) {  // Until the first evaluation, neither has a value.
    best_merit_ = merit;
    link("best", best_ = path);
  }
  prune(plan.config.checkpoints_kept);
}

void Shelf::link(const std::string& name, const Path& target) const {
  const Path partial = folder_ / (name + ".partial");
  fs::create_directory_symlink(target.filename(), partial);
  // A copy of the run may have a folder in place of the link.
  if (fs::is_directory(fs::symlink_status(folder_ / name))) fs::remove_all(folder_ / name);
  rename_durably(partial, folder_ / name);
}

void Shelf::prune(int64_t kept) {
  std::vector<Path> needed = resumable();
  needed.resize(std::min(std::ssize(needed), kept));
  if (!needed.empty()) oldest_needed_ = needed.back();
  for (const std::string_view prefix : {"step-", "best-"}) {
    for (const Path& folder : folders(prefix)) {
      if (folder != best_ && std::ranges::count(needed, folder) == 0) remove_checkpoint(folder);
    }
  }
}

Checkpoint open_checkpoint(const Path& run, const std::string& which, std::FILE* messages) {
  if (!fs::is_directory(run)) throw InputError("there is no run folder '{}'", run.string());
  const Path named = run / "checkpoints" / which;
  if (which != "latest" && which != "best") {
    if (is_checkpoint(named) || is_checkpoint(which))
      return Checkpoint(is_checkpoint(named) ? named : Path(which));
    throw InputError("--checkpoint: got '{}'; expected latest, best or a checkpoint's folder",
                     which);
  }
  if (is_checkpoint(run)) return Checkpoint(run);

  // A copy may have lost its links.
  const Shelf shelf(run);
  if (which == "best" || shelf.resumable().empty()) {
    if (is_checkpoint(named)) return Checkpoint(fs::canonical(named));
    if (const std::optional<Manifest> best = shelf.find_best()) return Checkpoint(best->folder);
  }
  std::optional<Checkpoint> opened;
  shelf.open_newest([&](const Path& folder) { opened.emplace(folder); }, messages);
  return std::move(*opened);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace reverie
