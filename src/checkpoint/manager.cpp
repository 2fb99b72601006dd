#include "checkpoint/manager.h"

#include <fcntl.h>

#include <algorithm>

#include "base/errors.h"

namespace reverie {
namespace {

namespace fs = std::filesystem;

/// A checkpoint's position in its run. `turn` numbers the checkpoints at the same step, which occur
/// when a run is stopped in the middle of an iteration.
struct Place {
  int64_t steps = 0;
  int64_t turn = 1;

  auto operator<=>(const Place&) const = default;
};

std::string name_at(bool resumes, Place place) {
  return fmt::format("{}-{:09}{}", resumes ? "step" : "best", place.steps,
                     place.turn > 1 ? fmt::format("-{}", place.turn) : "");
}

/// Parses a name that `name_at` made. Returns nullopt for any other name.
std::optional<Place> place_of(const std::string& name) {
  if (name.size() < 5) return std::nullopt;
  char* rest = nullptr;
  Place place{.steps = std::strtoll(&name[5], &rest, 10)};
  if (*rest == '-') place.turn = std::strtoll(rest + 1, nullptr, 10);
  return name == name_at(name.starts_with("step"), place) ? std::optional(place) : std::nullopt;
}

bool is_link_name(const Path& path) {
  return path.filename() == "latest" || path.filename() == "best";
}

/// Returns the name that the checkpoint was saved under. If the manifest does not record the name,
/// derives it from the steps.
std::string written_name(const Manifest& manifest) {
  if (!manifest.origin.folder.empty()) return manifest.origin.folder.filename();
  const int64_t steps = manifest.counters.steps(manifest.config);
  const std::optional<Place> place = place_of(manifest.folder.filename());
  return name_at(manifest.resumes(), {.steps = steps, .turn = place ? place->turn : 1});
}

}  // namespace

CheckpointManager::CheckpointManager(const Path& run, std::string run_id)
    : folder_(run / kCheckpointsFolder), run_id_(std::move(run_id)) {
  std::error_code error;
  for (const Path& folder : std::vector<Path>(fs::directory_iterator(folder_, error), {})) {
    if (std::optional<Entry> entry = read_entry(folder)) entries_.push_back(std::move(*entry));
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    throw Unreadable("cannot read {}: {}", folder_.string(), error.message());
  sort();
  if (run_id_.empty() && newest() != nullptr) run_id_ = newest()->origin.run_id;
  std::erase_if(entries_, [&](const Entry& entry) {
    const std::string writer = entry.manifest ? entry.manifest->origin.run_id : "";
    return !writer.empty() && writer != run_id_;
  });
}

std::optional<CheckpointManager::Entry> CheckpointManager::read_entry(const Path& folder) {
  const std::string name = folder.filename();
  if (is_link_name(folder) ? fs::is_symlink(folder) : !place_of(name)) return std::nullopt;
  if (!has_checkpoint_parts(folder)) return std::nullopt;
  try {
    Manifest manifest(folder);
    const std::string written = written_name(manifest);
    if (is_link_name(folder) ? !place_of(written) : written != name) return std::nullopt;
    return Entry{.folder = folder, .name = written, .manifest = std::move(manifest)};
  } catch (const Unreadable&) {
    throw;
  } catch (const InputError& error) {
    if (is_link_name(folder)) return std::nullopt;
    return Entry{.folder = folder, .name = name, .fault = error.what()};
  }
}

void CheckpointManager::sort() {
  std::ranges::sort(entries_, std::greater(), [](const Entry& entry) {
    const Place place = place_of(entry.name).value_or(Place());
    return std::tuple(place.steps, entry.resumes(), place.turn, entry.folder.filename());
  });
}

const Manifest* CheckpointManager::newest() const {
  for (const Entry& entry : entries_) {
    if (entry.manifest) return &*entry.manifest;
  }
  return nullptr;
}

bool CheckpointManager::resumes() const { return std::ranges::any_of(entries_, &Entry::resumes); }

std::vector<const CheckpointManager::Entry*> CheckpointManager::resumable() const {
  std::vector<const Entry*> found;
  for (const Entry& entry : entries_) {
    if (entry.resumes()) found.push_back(&entry);
  }
  return found;
}

std::vector<const CheckpointManager::Entry*> CheckpointManager::ranking(const Task& task) const {
  std::vector<const Entry*> found;
  for (const Entry& entry : entries_) {
    if (entry.manifest && entry.manifest->score && is_same_measure(entry.manifest->task(), task))
      found.push_back(&entry);
  }
  std::ranges::stable_sort(found, std::greater(), &Entry::score);
  return found;
}

std::vector<const CheckpointManager::Entry*> CheckpointManager::in_order_of(Choice choice) const {
  std::vector<const Entry*> order;
  const auto add = [&](const Entry* entry) {
    if (std::ranges::count(order, entry) == 0) order.push_back(entry);
  };
  if (choice == Choice::kBest && newest() != nullptr) order = ranking(newest()->task());
  for (const Entry* entry : resumable()) add(entry);
  if (choice == Choice::kResumable) return order;
  for (const Entry& entry : entries_) add(&entry);
  return order;
}

void CheckpointManager::open(Choice choice, const std::function<void(const Manifest&)>& open,
                             std::FILE* messages) const {
  std::vector<const Entry*> order = in_order_of(choice);
  // A checkpoint with a damaged manifest may have been the best, so list those first to warn of
  // them.
  if (choice == Choice::kBest)
    std::ranges::stable_partition(order, [](const Entry* entry) { return !entry->manifest; });
  std::vector<std::string> faults;
  for (const Entry* entry : order) {
    try {
      if (!entry->manifest) throw InputError("{}", entry->fault);
      open(*entry->manifest);
    } catch (const Unreadable&) {
      throw;
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
      continue;
    }
    for (const std::string& fault : faults) {
      if (messages != nullptr)
        fmt::print(messages, "reverie: {}; using {} instead\n", fault, entry->name);
    }
    return;
  }
  if (!faults.empty()) throw InputError("{}", faults[0]);
  throw InputError("'{}' holds no checkpoint; give the folder that `train` wrote to",
                   folder_.parent_path().string());
}

void CheckpointManager::go_on_from(const Path& resumed) {
  for (const Entry* entry : resumable()) {
    if (entry->folder == resumed) break;
    fs::rename(entry->folder, free_name(Path(entry->folder) += ".damaged"));
  }
  for (const Entry& entry : entries_) {  // Copying may have turned the links into folders.
    if (!is_link_name(entry.folder) || !is_taken(entry.folder)) continue;
    const Path own = folder_ / entry.name;
    fs::rename(entry.folder, is_taken(own) ? free_name(Path(entry.folder) += ".copy") : own);
  }
  fs::create_directories(folder_);
  for (const Path& path : std::vector<Path>(fs::directory_iterator(folder_), {})) {
    if (!path.filename().string().starts_with(run_id_) || path.extension() != ".partial") continue;
    if (fs::is_symlink(path)) fs::remove(path);
    erase_checkpoint(path);
  }
  *this = CheckpointManager(folder_.parent_path(), run_id_);
  update_links();
}

bool CheckpointManager::would_be_best(const Task& task, double score) const {
  const std::vector<const Entry*> rivals = ranking(task);
  return rivals.empty() || score >= rivals[0]->score();
}

Path CheckpointManager::new_name(const Contents& contents) const {
  const bool resumes = contents.parts.contains("state");
  Place place{.steps = contents.counters.steps(contents.task.config)};
  for (const Entry& entry : entries_) {
    const Place other = place_of(entry.name).value_or(Place());
    if (entry.resumes() == resumes && other.steps == place.steps)
      place.turn = std::max(place.turn, other.turn + 1);
  }
  while (is_taken(folder_ / name_at(resumes, place))) ++place.turn;
  return folder_ / name_at(resumes, place);
}

void CheckpointManager::save(const Contents& contents) {
  const Path folder = new_name(contents);
  save_checkpoint(folder, partial(), contents);
  // The user may have deleted some checkpoints.
  std::erase_if(entries_, [](const Entry& entry) { return !has_checkpoint_parts(entry.folder); });
  entries_.push_back({.folder = folder, .name = folder.filename(), .manifest = Manifest(folder)});
  sort();
  update_links();
  prune(contents.task.config.checkpoints_kept);
}

Path CheckpointManager::save_apart(const Contents& contents) const {
  const int64_t steps = contents.counters.steps(contents.task.config);
  Path folder = free_name(folder_ / fmt::format("rescued-{:09}", steps));
  save_checkpoint(folder, partial(), contents);
  return folder;
}

std::string CheckpointManager::oldest_needed(int64_t kept) const {
  const std::vector<const Entry*> found = resumable();
  return found.at(std::min(std::ssize(found), kept) - 1)->name;
}

void CheckpointManager::keep(const Path& checkpoint) {
  File(checkpoint / "keep", O_WRONLY | O_CREAT | O_NOFOLLOW).sync();
  sync_path(checkpoint);
}

void CheckpointManager::update_links() const {
  if (entries_.empty()) return;
  link("latest", *in_order_of(Choice::kLatest)[0]);
  link("best", *in_order_of(Choice::kBest)[0]);
}

// The links are only a convenience, so a file system without symlinks is not an error.
void CheckpointManager::link(const std::string& name, const Entry& target) const {
  const Path path = folder_ / name;
  if (is_taken(path) && !(fs::is_symlink(path) && place_of(fs::read_symlink(path)))) return;
  const Path next = partial();
  std::error_code failure;
  fs::create_directory_symlink(target.folder.filename(), next, failure);
  if (failure) fs::remove(path);
  if (!failure) rename_durably(next, path);
}

void CheckpointManager::prune(int64_t kept) {
  std::vector<const Entry*> last = resumable();
  last.resize(std::min(std::ssize(last), kept));
  std::vector<Path> unwanted;
  for (const Entry& entry : entries_) {
    if (!entry.manifest || std::ranges::count(last, &entry) > 0) continue;
    const Manifest& manifest = *entry.manifest;
    if (manifest.origin.run_id != run_id_ || !manifest.is_untouched()) continue;
    if (!manifest.score || ranking(manifest.task())[0] != &entry) unwanted.push_back(entry.folder);
  }
  for (const Path& folder : unwanted) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.folder == folder; });
    // Rename first, so that a crash cannot leave a half-deleted checkpoint under a valid name.
    const Path doomed = partial();
    fs::rename(folder, doomed);
    erase_checkpoint(doomed);
  }
}

}  // namespace reverie
