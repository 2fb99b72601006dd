#include "cli/arguments.h"

#include <atomic>
#include <csignal>

#include "core/config_io.h"
#include "data/sources.h"
#include "run/shelf.h"

namespace reverie::cli {
namespace {

std::atomic<int> received_signal = 0;

}  // namespace

bool is_assignment(const std::string& word) { return word.find('=') != std::string::npos; }

Config config_of(const Arguments& arguments) {
  ConfigLayers layers{.presets = arguments.presets,
                      .file = arguments.config_file,
                      .env = arguments.env,
                      .data = arguments.data};
  for (const std::string& word : arguments.words) {
    std::error_code unreadable;
    if (!layers.data.empty() && std::filesystem::is_regular_file(word, unreadable)) {
      layers.data.push_back(word);  // The shell has expanded a pattern.
    } else if (!layers.env && !is_assignment(word)) {
      layers.env = word;
    } else {
      layers.assignments.push_back(word);
    }
  }
  Config config = load_config(layers);
  anchor_paths(config);
  data::anchor_paths(config.data);
  return config;
}

Checkpoint checkpoint_of(const Arguments& arguments) {
  return open_checkpoint(arguments.run, arguments.checkpoint, stderr);
}

std::function<bool()> catch_signals() {
  const auto note = [](int number) { received_signal = number; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe costs the progress lines, not the run.
  std::signal(SIGXFSZ, SIG_IGN);  // A quota on file sizes then fails as a full disk does.
  return [] { return received_signal != 0; };
}

int signal_status() { return received_signal == 0 ? 0 : 128 + received_signal; }

}  // namespace reverie::cli
