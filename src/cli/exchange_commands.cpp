// The commands that export a policy, and import an agent from RLlib.
#include "api/export.h"
#include "api/rllib_import.h"
#include "cli/commands.h"
#include "train/summary.h"

namespace reverie::cli {

Result export_policy(const Arguments& arguments) {
  const Path file = arguments.out.value_or("");
  check_policy_file("--out", file);
  const Checkpoint checkpoint = player_of(arguments);
  const deploy::PolicySpec spec = policy_spec_of(checkpoint, {arguments.env}, arguments.mode);
  deploy::write_policy(file, spec, arguments.onnx_seed);

  const std::string text = summary_line("checkpoint", checkpoint.manifest.folder.filename()) +
                           summary_line("mode", std::string(deploy::mode_name(spec.mode))) +
                           summary_line("observation", reverie::describe(spec.spaces.observation)) +
                           summary_line("action", reverie::describe(spec.spaces.action));
  return {.json = {{"file", absolute(file).string()}},
          .text = text + fmt::format("The policy is in {}\n", file.string())};
}

Result import_rllib(const Arguments& arguments) {
  const Path run_dir = reverie::import_rllib(
      arguments.run,
      {.env = {arguments.env}, .assignments = arguments.words, .out = arguments.out});
  return {.json = {{"run_dir", run_dir.string()}},
          .text = fmt::format("The run is in {}\n", run_dir.string())};
}

}  // namespace reverie::cli
