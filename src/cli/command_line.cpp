// Parses the command line, and turns errors into a message and an exit status.
#include "cli/commands.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "base/errors.h"
#include "base/yaml.h"
#include "config/setting.h"
#include "deploy/policy_file.h"

namespace reverie::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "reverie " REVERIE_VERSION);
    app_.require_subcommand(1);

    CLI::App* command =
        add("train", train, "Train a new agent in an environment, on recorded data, or on both");
    add_settings(command);
    add_text(command, "--out", "DIR", arguments_.out,
             "Folder for the new run (default: runs/ENV-DATE-TIME)");
    add_data(command);
    add_option(command, "--seeds", kind::count(arguments_.seeds, 1, 1000),
               "Train N runs with consecutive seeds, in parallel, and report their mean scores");

    command = add("resume", resume, "Continue training a run from its latest checkpoint");
    add_text(command, "DIR", "", arguments_.run, "The run's folder")->required();
    add_text(command, "ARGS", "", arguments_.words, "Settings to change, each as key=value");
    add_text(command, "--env", "ENV", arguments_.env,
             "The run's environment. Needed if the run names code that you did not choose on this "
             "machine, or was trained on a function");
    command->add_flag("--same-task", arguments_.same_task,
                      "Continue with the same replay buffer, even though the environment or the "
                      "data has changed");

    command = add("eval", eval, "Evaluate a trained agent, and print its mean return");
    add_play(command);
    add_text(command, "--video", "FILE", arguments_.video,
             "Record the first episode to this .gif file");

    command = add("dream", dream,
                  "Show what the world model predicts after it has observed a few real steps");
    add_run(command, "latest");
    add_text(command, "--env", "ENV", arguments_.env,
             "Environment to collect the real steps in, if the run's replay buffer is missing");
    add_count(command, "--burn-in", arguments_.dream.burn_in, {0, 4096},
              "Number of real steps to observe first");
    add_count(command, "--horizon", arguments_.dream.horizon, {1, 4096},
              "Number of steps to imagine");
    add_text(command, "--actions", "MODE", arguments_.dream_actions,
             "Actions for the imagined steps: actor, replayed or random (default: actor, or "
             "replayed if --out is a picture or a page)");
    add_text(command, "--out", "FILE", arguments_.out,
             "Write the real steps, the imagined steps and their difference to a .gif, .png, .svg "
             "or .html file, or the raw arrays to a .safetensors file");

    command = add("report", report,
                  "Write an HTML report with the learning curves, the settings and a dream of one "
                  "or more runs");
    add_text(command, "DIR", "", arguments_.words, "Run folders, or folders that contain runs")
        ->required();
    add_text(command, "--out", "FILE", arguments_.out,
             "The .html file to write (default: report.html, inside DIR if only one is given)");

    add_data_commands();
    add_exchange_commands();

    command =
        add("check-env", check_env,
            "Test an environment with random actions, and show its spaces, value ranges and speed");
    add_settings(command);
    add_option(command, "--steps", kind::count(arguments_.steps, 1),
               "Number of steps to take (default: 10,000, or as many as fit in five seconds)");

    add_spaces(
        add("describe", describe,
            "Show a model's spaces, parameter counts and estimated memory, without training it"));
    command =
        add("bench", bench, "Measure how long an update and an acting step take, on random data");
    add_spaces(command);
    add_count(command, "--updates", arguments_.updates, {1, 1'000'000},
              "Number of updates to time");

    command =
        add("config", config,
            "Print every setting with its value and its help, as YAML that --config can read");
    add_settings(command);
    add_data(command);
    add("presets", presets, "List the presets, which are named groups of settings");
  }

  /// Runs the command, and prints its result. The caller prints any error.
  Result run(int argc, char** argv) {
    arguments_.command_line.assign(argv, argv + argc);
    // An empty argument is usually an unset shell variable, so it must not count as omitted.
    for (int i = 1; i < argc; ++i) {
      if (*argv[i] == '\0') {
        throw InputError("the argument after '{}' is empty", excerpt(argv[i - 1]));
      }
    }
    if (argc > 1) check_command(argv[1]);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return {.exit_status = app_.exit(help)};
    } catch (const CLI::ParseError& error) {
      if (argc > 1) throw InputError("{}; see --help", error.what());
      std::cerr << app_.help();
      return {.exit_status = kWrongInput};
    }
    Result result = result_or_error([&] { return chosen_(arguments_); });
    if (result.is_silent || !result.error.empty()) return result;
    std::cout << (json_ ? lossy_dump(result.json) + "\n" : result.text);
    if (!std::cout.flush() && result.exit_status == 0) {
      throw std::runtime_error("cannot write the result to standard output");
    }
    return result;
  }

 private:
  using Command = Result (*)(const Arguments&);

  void add_data_commands() {
    names_.emplace_back("data");
    CLI::App* data =
        app_.add_subcommand("data", "Inspect, record and convert data sets")->require_subcommand(1);
    const auto add_reading = [&](CLI::App* command, const std::string& words) {
      add_settings(command, words + ", followed by any settings as key=value");
      add_text(command, "--env", "ENV", arguments_.env, "Environment to check the data against");
    };
    add_reading(add_to(*data, "inspect", data_inspect,
                       "Summarize a data set, and warn about any problems in it"),
                "The files, folders or glob patterns to read");
    add_reading(
        add_to(*data, "convert", data_convert,
               "Convert a data set to Minari's format, or to RLlib's if OUT ends in .parquet"),
        "The data to read (IN) and the path to write (OUT)");
    CLI::App* command = add_to(*data, "record", data_record,
                               "Run a trained agent, and save its episodes as a data set");
    add_play(command);
    add_text(command, "--out", "PATH", arguments_.out,
             "Where to write: a new folder for Minari's format, or a .parquet file for RLlib's")
        ->required();
  }

  void add_exchange_commands() {
    CLI::App* command =
        add("export", export_policy, "Export a trained agent's policy to a file, for deployment");
    add_checkpoint(command, "best");
    add_text(command, "ARGS", "", arguments_.words, "Settings to change, each as key=value");
    add_text(
        command, "--out", "FILE", arguments_.out,
        "The file to write: .onnx for an ONNX runtime, or .safetensors for Reverie's Policy class")
        ->required();
    add_text(command, "--env", "ENV", arguments_.env,
             "Environment whose action bounds the policy should use, for a run that was trained on "
             "data alone");
    add_mode(command);
    add_option(
        command, "--seed", kind::count(arguments_.onnx_seed, 0),
        "Seed an ONNX model's sampling, so that every session draws the same random numbers");

    command = add("import-rllib", import_rllib,
                  "Convert a checkpoint of RLlib's DreamerV3 to a run folder");
    add_text(command, "CHECKPOINT", "", arguments_.run,
             "A checkpoint folder that RLlib's save_to_path() wrote")
        ->required();
    add_text(command, "ARGS", "", arguments_.words,
             "Settings that override the checkpoint's, each as key=value");
    add_text(command, "--env", "ENV", arguments_.env,
             "The environment that the checkpoint was trained on")
        ->required();
    add_text(command, "--out", "DIR", arguments_.out,
             "Folder for the new run (default: runs/ENV-DATE-TIME)");
  }

  CLI::App* add(const std::string& name, Command action, const std::string& help) {
    names_.push_back(name);
    return add_to(app_, name, action, help);
  }

  CLI::App* add_to(CLI::App& parent, const std::string& name, Command action,
                   const std::string& help) {
    CLI::App* command =
        parent.add_subcommand(name, help)->callback([this, action] { chosen_ = action; });
    command->add_flag("--json", json_, "Print the result as one JSON object");
    return command;
  }

  void add_settings(
      CLI::App* command,
      const std::string& words =
          "The environment (ENV), followed by any settings as key=value. ENV is a Gymnasium id, "
          "module:Class or file.py:Class. `reverie config` lists the settings") {
    add_text(command, "ARGS", "", arguments_.words, words);
    add_text(command, "--preset", "NAME", arguments_.presets,
             "Start from a preset's settings; may be repeated. `reverie presets` lists them")
        ->allow_extra_args(false);
    add_text(command, "--config", "FILE", arguments_.config_file,
             "Read settings from a YAML file. They override presets, and key=value overrides both");
  }

  void add_data(CLI::App* command) {
    add_text(command, "--data", "PATH", arguments_.data,
             "Recorded data to train on: a file, a folder or a glob pattern; may be repeated")
        ->allow_extra_args(false);
  }

  void add_mode(CLI::App* command) {
    const auto choose = [this](const std::string& name) {
      arguments_.mode = deploy::mode_named("--mode", name);
    };
    CLI::Option* mode = command
                            ->add_option_function<std::string>(
                                "--mode", choose,
                                "How to act: evaluate samples Dreamer's latent state and takes the "
                                "most likely action, deterministic samples neither, and explore "
                                "samples both (default: the mode of the run's evaluations)")
                            ->type_name("MODE");
    CLI::Option* explore = command->add_flag_callback(
        "--explore", [=] { choose("explore"); },
        "Sample actions instead of taking the most likely ones; short for --mode explore");
    command
        ->add_flag_callback(
            "--deterministic", [=] { choose("deterministic"); },
            "Take the most likely action and latent state; short for --mode deterministic")
        ->excludes(mode, explore->excludes(mode));
    // Without this, the help would list the exclusions beside each of the three.
    mode->option_text("MODE");
    explore->option_text(" ");
    command->get_option("--deterministic")->option_text(" ");
  }

  void add_play(CLI::App* command) {
    add_run(command, "best");
    add_text(command, "ARGS", "", arguments_.words, "Settings to change, each as key=value");
    add_mode(command);
    add_text(command, "--env", "ENV", arguments_.env,
             "Environment to run in, which must have the same spaces (default: the run's own)");
    add_count(command, "--episodes", arguments_.episodes, {1, 1'000'000},
              "Number of episodes to run");
  }

  void add_spaces(CLI::App* command) {
    add_settings(command);
    add_data(command);
    add_text(command, "--obs", "SPACE", arguments_.observation,
             "An observation space to use instead of ENV, such as 3 (a vector), 64x64x3 (an image) "
             "or discrete:16");
    add_text(command, "--actions", "SPACE", arguments_.action,
             "The action space that goes with --obs, such as discrete:6 or box:1");
  }

  void add_checkpoint(CLI::App* command, const std::string& usual) {
    add_text(command, "DIR", "", arguments_.run, "The run's folder")->required();
    add_text(command, "--checkpoint", "WHICH", arguments_.checkpoint,
             "Checkpoint to load: latest, best or a checkpoint's folder (default: " + usual + ")");
  }

  void add_run(CLI::App* command, const std::string& usual) {
    add_checkpoint(command, usual);
    add_count(command, "--seed", arguments_.seed, {0, kind::kNoLimit},
              "Random seed for the episodes");
  }

  static CLI::Option* add_text(CLI::App* command, const std::string& name, const std::string& type,
                               auto& variable, const std::string& help) {
    return command->add_option(name, variable, help)->type_name(type);
  }

  /// Adds a numeric option, which is parsed and checked in the same way as a setting.
  static void add_option(CLI::App* command, const std::string& name, const Binding& binding,
                         const std::string& help) {
    const auto read = [=](const std::string& text) {
      binding.assign(name, parse_yaml(text, name));
    };
    command->add_option_function<std::string>(name, read, help)->type_name("N");
  }

  static void add_count(CLI::App* command, const std::string& name, int64_t& variable,
                        std::pair<int64_t, int64_t> range, const std::string& help) {
    add_option(command, name, kind::count(variable, range.first, range.second),
               fmt::format("{} (default: {})", help, variable));
  }

  void check_command(const std::string& name) const {
    if (name.starts_with('-') || std::ranges::find(names_, name) != names_.end()) return;
    throw InputError("unknown command '{}'; choose from {}", excerpt(name),
                     fmt::join(names_, ", "));
  }

  CLI::App app_{
      "Reverie trains reinforcement learning agents with DreamerV3, and imitates recorded data.",
      "reverie"};
  std::vector<std::string> names_;
  Arguments arguments_;
  Command chosen_ = nullptr;
  bool json_ = false;
};

}  // namespace

int run_command_line(int argc, char** argv) {
  const Result result = result_or_error([&] { return CommandLine().run(argc, argv); });
  if (!result.is_silent && !result.error.empty()) std::cerr << "reverie: " + result.error + "\n";
  return result.exit_status;
}

}  // namespace reverie::cli
