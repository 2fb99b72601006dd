// `train --seeds`: each seed is an ordinary run in a process of its own.
#include "cli/commands.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <list>
#include <thread>

#include "api/report.h"
#include "base/machine.h"
#include "base/spawn.h"
#include "base/statistics.h"
#include "base/text.h"
#include "checkpoint/run_folder.h"
#include "distributed/launch.h"
#include "report/metrics_log.h"
#include "train/summary.h"

namespace reverie::cli {
namespace {

/// The metrics in the summary, with their labels. Each comes from a run's last row that has it.
const std::vector<std::pair<std::string, std::string>> kFigures = {
    {"eval_return", "last return"}, {"eval_success_rate", "success"}, {"held_out_loss", "held-out"},
    {"env_steps", "steps"},         {"updates", "updates"},           {"seconds", "seconds"}};

constexpr const char* kSeedVariable = "REVERIE_ONE_OF_SEEDS";
constexpr double kGpuContextBytes = 1e9;

Path log_of(const Path& run) { return run.string() + ".log"; }

/// The process that trains one seed. Its output goes to its log file.
class SeedProcess {
 public:
  SeedProcess(std::vector<std::string> command, int64_t seed, Path run) : run_(std::move(run)) {
    command.insert(command.end(), {fmt::format("seed={}", seed), "--out", run_});
    const int log = open(log_of(run_).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0) throw std::system_error(errno, std::generic_category(), log_of(run_));
    process_ = spawn(command, {.defaults = {fmt::format("{}=1", kSeedVariable)},
                               .descriptors = {{STDOUT_FILENO, log}, {STDERR_FILENO, log}}});
    close(log);
  }
  /// Interrupts the process if it is still running, and waits while it saves a checkpoint.
  ~SeedProcess() {
    interrupt(SIGINT);
    ending_of(process_, INFINITY);
    end_group(process_);
  }
  SeedProcess(const SeedProcess&) = delete;
  SeedProcess& operator=(const SeedProcess&) = delete;

  const Path& run() const { return run_; }
  void interrupt(int signal) {
    if (std::exchange(signal_, signal) == 0) kill(process_, signal);
  }
  /// Returns the process's result, or nothing while it is still running.
  std::optional<Result> result() const {
    const std::string ending = ending_of(process_, 0);
    if (ending.empty()) return std::nullopt;
    // A process that has not started training has no signal handler yet, so the signal kills it.
    const bool is_stopped = signal_ != 0 && (ending.ends_with(std::to_string(128 + signal_)) ||
                                             ending.ends_with(strsignal(signal_)));
    if (is_stopped || ending.ends_with("status 0")) return Result();
    std::ifstream log(log_of(run_));
    std::string cause = ending;
    for (std::string line; std::getline(log, line);)
      cause = line.starts_with("reverie: ") ? line.substr(line.find(' ') + 1) : ending;
    return {{.error = fmt::format("{}: {}", run_.filename().string(), cause),
             .exit_status = ending.ends_with("status 2") ? kWrongInput : kFailed}};
  }

 private:
  Path run_;
  pid_t process_;
  int signal_ = 0;
};

/// Returns how many runs fit on this machine at once, and the settings that limit each run to its
/// share of the cores and the memory.
std::pair<int64_t, std::vector<std::string>> shares_of(const Arguments& arguments,
                                                       const Config& config) {
  const Plan plan = plan_of(arguments, config, LearnerGroup::imagined(config.learners()));
  const int64_t acting = config.is_real_time() ? 1 : 0;
  const double replay = config.replay_memory_mb ? plan.replay_bytes : 0;
  const double bytes_each = plan.training_bytes + plan.data_bytes + replay;
  double most = 0.8 * memory_bytes() / bytes_each;
  if (plan.gpu) most = std::min(most, 0.8 * plan.gpu->bytes / (plan.gpu_bytes + kGpuContextBytes));
  const int64_t by_cores = usable_cores() / (config.threads.value_or(config.learners()) + acting);
  const int64_t at_once = std::clamp<int64_t>(std::min(by_cores, static_cast<int64_t>(most)), 1,
                                              arguments.seeds.value_or(1));

  const int64_t cores = std::max(usable_cores() / at_once - acting, config.learners());
  std::vector settings = {fmt::format("threads={}", config.threads.value_or(cores))};
  const double budget = (memory_bytes() / static_cast<double>(at_once) - bytes_each) / 2;
  if (at_once > 1 && !config.replay_memory_mb && plan.replay_disk_bytes > budget)
    settings.push_back(fmt::format("replay_buffer_config.memory_mb={}", std::ceil(budget / 1e6)));
  return {at_once, settings};
}

std::vector<std::string> command_for_one(const Arguments& arguments,
                                         const std::vector<std::string>& settings) {
  std::vector<std::string> command = {std::filesystem::read_symlink("/proc/self/exe"), "train"};
  for (const std::string& preset : arguments.presets) command.push_back("--preset=" + preset);
  for (const std::string& data : arguments.data) command.push_back("--data=" + data);
  if (arguments.config_file) command.push_back("--config=" + *arguments.config_file);
  command.insert(command.end(), arguments.words.begin(), arguments.words.end());
  command.insert(command.end(), settings.begin(), settings.end());
  return command;
}

Result summary_of(const std::vector<Path>& runs, const Path& page) {
  std::vector<Scalars> lasts;
  Result result{.json = {{"report", absolute(page).string()}, {"runs", Json::array()}}};
  for (const Path& run : runs) {
    Scalars& last = lasts.emplace_back();
    for (Scalars& row : read_metrics(run / kMetricsFile)) {
      row.merge(last);
      last = std::move(row);
    }
    result.json["runs"].push_back(absolute(run).string());
  }
  result.text = summary_line("seeds", std::to_string(runs.size()));
  for (const auto& [name, label] : kFigures) {
    std::vector<double> values;
    for (const Scalars& last : lasts) {
      if (last.contains(name)) values.push_back(last.at(name));
    }
    if (values.size() < runs.size()) continue;
    const Estimate estimate = estimate_mean(values);
    result.json[name] = {
        {"mean", estimate.mean}, {"interval", or_null(estimate.interval)}, {"values", values}};
    result.text += summary_line(label, reverie::describe(estimate));
  }
  result.text += fmt::format("The report is in {}\n", page.string());
  return result;
}

}  // namespace

void end_with_other_seeds() {
  if (std::getenv(kSeedVariable) != nullptr) prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Result train_seeds(const Arguments& arguments) {
  if (launched_processes() > 1)
    throw InputError("--seeds starts its own processes; run it without mpiexec");
  const Config config = config_of(arguments);
  const int64_t count = arguments.seeds.value_or(1);
  const auto [at_once, settings] = shares_of(arguments, config);
  const std::vector<std::string> command = command_for_one(arguments, settings);
  const Path folder = prepare_folder(arguments.out, config);
  fmt::print(stderr, "Training {} seeds in {}, {} at a time. Each has a .log file there.\n", count,
             folder.string(), at_once);

  const std::function<bool()> interrupted = catch_signals();
  std::list<SeedProcess> running;
  std::vector<Path> runs;
  Result failure;  // After a failure, running seeds continue, but no new seed starts.
  for (;;) {
    while (std::ssize(running) < at_once && std::ssize(runs) < count && !interrupted() &&
           failure.error.empty()) {
      const int64_t seed = config.seed + std::ssize(runs);
      running.emplace_back(command, seed, runs.emplace_back(folder / fmt::format("seed-{}", seed)));
    }
    if (running.empty()) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    running.remove_if([&](SeedProcess& process) {
      if (interrupted()) process.interrupt(caught_signal());
      const std::optional<Result> result = process.result();
      if (!result) return false;
      if (failure.error.empty()) failure = *result;
      if (result->error.empty()) fmt::print(stderr, "{} has ended.\n", process.run().string());
      return true;
    });
  }
  if (!failure.error.empty()) return failure;
  if (interrupted()) {
    return {.error = fmt::format("interrupted when {} of {} seeds had begun; use `reverie resume` "
                                 "to continue each of their runs in {}",
                                 runs.size(), count, folder.string()),
            .exit_status = signal_status()};
  }

  const Path page = free_name(folder / "report.html");
  write_file(page, reverie::report(runs, stderr));
  return summary_of(runs, page);
}

}  // namespace reverie::cli
