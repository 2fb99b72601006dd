#include "cli/arguments.h"

#include <atomic>
#include <csignal>

#include "core/config_io.h"
#include "core/errors.h"
#include "data/sources.h"
#include "run/opening.h"
#include "team/launch.h"

namespace reverie::cli {
namespace {

std::atomic<int> received_signal = 0;

/// libtorch's messages go on with a stack dump after their first line.
Result failure(std::string_view message, int status) {
  return {.error = std::string(message.substr(0, message.find('\n'))), .exit_status = status};
}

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

Config launched_config_of(Arguments arguments) {
  if (launched_processes() > 1 && config_of(arguments).num_learners == 0) {
    arguments.words.push_back(fmt::format("num_learners={}", launched_processes()));
  }
  return config_of(arguments);
}

Checkpoint player_of(const Arguments& arguments) {
  return open_checkpoint(arguments.run, arguments.checkpoint.value_or("best"), stderr,
                         {.env = arguments.env, .assignments = arguments.words});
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

int caught_signal() { return received_signal; }

int signal_status() { return received_signal == 0 ? 0 : 128 + received_signal; }

Result result_or_error(const std::function<Result()>& command) try {
  return command();
} catch (const Cancelled&) {  // Before there was anything to save.
  return {.json = {{"stopped_by", "signal"}}, .exit_status = signal_status()};
} catch (const InputError& error) {
  return failure(error.what(), kWrongInput);
} catch (const std::bad_alloc&) {
  return failure("out of memory", kFailed);
} catch (const std::exception& error) {
  return failure(error.what(), kFailed);
}

}  // namespace reverie::cli
