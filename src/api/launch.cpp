#include "api/launch.h"

#include <algorithm>
#include <filesystem>

#include "base/errors.h"
#include "distributed/launch.h"
#include "distributed/supervisor.h"
#include "train/placement.h"

namespace reverie {
namespace {

constexpr double kSecondsForOthersToFail = 15;  // They may be closing slow simulators.

std::string encode(const Result& result) {
  const std::vector<uint8_t> bytes =
      Json::to_cbor(Json::array({result.json, result.text, result.error, result.exit_status}));
  return {bytes.begin(), bytes.end()};
}

Result decode(const std::string& bytes) {
  const Json parts = Json::from_cbor(bytes);
  return {.json = parts[0], .text = parts[1], .error = parts[2], .exit_status = parts[3]};
}

Result as_learner(const std::function<Result(const LearnerGroup&)>& work,
                  const std::optional<SupervisorLine>& supervisor) {
  const std::shared_ptr<Transport> mpi = start_mpi();
  const LearnerGroup group(mpi, visible_gpus());
  Result own = result_or_error([&] { return work(group); });

  // If only this learner has failed, the others would wait for it forever, so it ends them all.
  if (!mpi->all_arrive(own.error.empty() ? INFINITY : kSecondsForOthersToFail)) {
    own.error = fmt::format("learner {}: {}", group.rank(), own.error);
    if (supervisor) {
      supervisor->report(encode(own));
      std::_Exit(own.exit_status);
    }
    fmt::print(stderr, "reverie: {}\n", own.error);
    mpi->abort(own.exit_status);
  }

  std::vector<Result> all;
  for (const std::string& bytes : group.gather(encode(own))) all.push_back(decode(bytes));
  const auto failed = std::ranges::find_if(all, [](auto& result) { return !result.error.empty(); });
  Result result = failed == all.end() ? all[0] : *failed;
  if (result.error.empty()) {  // A signal may have reached only one of them.
    result.exit_status = std::ranges::max(all, {}, &Result::exit_status).exit_status;
  }
  if (supervisor) supervisor->report(encode(result));
  result.is_silent = supervisor || !group.is_main();
  return result;
}

}  // namespace

Result with_learners(const std::vector<std::string>& command_line, int64_t learners,
                     const std::function<Result(const LearnerGroup&)>& work) {
  if (learners == 1) return work({});
  mpi_module();
  catch_signals();
  const int64_t launched = launched_processes();
  if (launched == learners) return as_learner(work, SupervisorLine::open());
  if (launched > 1) {
    throw InputError("num_learners is {0}, but {1} processes were launched; give num_learners={1}",
                     learners, launched);
  }
  if (SupervisorLine::open()) {
    throw std::runtime_error("mpiexec did not say how many learners it started; use MPICH's");
  }
  std::vector<std::string> command = command_line;
  command[0] = std::filesystem::read_symlink("/proc/self/exe");
  return supervised(command, learners, caught_signal);
}

Result supervised(const std::vector<std::string>& command, int64_t learners,
                  const std::function<int()>& signal, bool is_quiet) {
  return decode(supervise(command, learners, signal, is_quiet));
}

}  // namespace reverie
