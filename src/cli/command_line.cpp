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

    CLI::App* command = add("train", train, "Train an agent");
    add_settings(command);
    add_text(command, "--out", "DIR", arguments_.out, "The new run's folder [runs/ENV-TIME]");
    add_data(command);
    add_option(command, "--seeds", kind::count(arguments_.seeds, 1, 1000),
               "Train this many seeds side by side, and report their mean");

    command = add("resume", resume, "Go on with a run, from its last checkpoint");
    add_text(command, "DIR", "", arguments_.run, "A run's folder")->required();
    add_text(command, "ARGS", "", arguments_.words, "Settings to change, as key=value");
    add_text(command, "--env", "ENV", arguments_.env,
             "The run's environment, if you must name it again");
    command->add_flag("--same-task", arguments_.same_task,
                      "Keep the replay, although the environment or the data has changed");

    command = add("eval", eval, "Play episodes with a trained agent");
    add_play(command);
    add_text(command, "--video", "FILE", arguments_.video, "A .gif file for the first episode");

    command = add("dream", dream, "Let a trained agent watch a few steps and imagine the rest");
    add_run(command, "latest");
    add_text(command, "--env", "ENV", arguments_.env,
             "The environment to play, if the replay is gone");
    add_count(command, "--burn-in", arguments_.dream.burn_in, {0, 4096}, "Steps to watch");
    add_count(command, "--horizon", arguments_.dream.horizon, {1, 4096}, "Steps to imagine");
    add_text(command, "--actions", "MODE", arguments_.dream_actions,
             "actor, replayed or random [actor; for a picture, replayed]");
    add_text(command, "--out", "FILE", arguments_.out,
             "Truth, dream and error as .gif, .png, .svg or .html; or the arrays as .safetensors");

    command = add("report", report,
                  "Write a page with the curves, the settings and a dream of some runs");
    add_text(command, "DIR", "", arguments_.words, "Run folders, or folders of runs")->required();
    add_text(command, "--out", "FILE", arguments_.out,
             "[report.html, inside the folder if there is just one]");

    add_data_commands();
    add_exchange_commands();

    command = add("check-env", check_env, "Play random episodes; show spaces, ranges and speed");
    add_settings(command);
    add_option(command, "--steps", kind::count(arguments_.steps, 1),
               "Steps to play [10,000, or five seconds' worth]");

    add_spaces(add("describe", describe, "Show the spaces, parameters and memory of a model"));
    command = add("bench", bench, "Time whole updates on random data");
    add_spaces(command);
    add_count(command, "--updates", arguments_.updates, {1, 1'000'000}, "Updates to time");

    command = add("config", config, "Print every setting with its help, as YAML");
    add_settings(command);
    add_data(command);
    add("presets", presets, "List the presets");
  }

  /// Prints the result, unless it is an error.
  Result run(int argc, char** argv) {
    arguments_.command_line.assign(argv, argv + argc);
    // An unset shell variable must not pass for an option that was left out.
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
      add_settings(command, words + ", and settings as key=value");
      add_text(command, "--env", "ENV", arguments_.env, "The environment that the data should fit");
    };
    add_reading(add_to(*data, "inspect", data_inspect,
                       "Show what a data set holds, and what is wrong with it"),
                "PATH");
    add_reading(add_to(*data, "convert", data_convert,
                       "Write a data set in Minari's format, or RLlib's if OUT is .parquet"),
                "IN, OUT");
    CLI::App* command =
        add_to(*data, "record", data_record, "Write a trained agent's episodes as a data set");
    add_play(command);
    add_text(command, "--out", "PATH", arguments_.out,
             "A new folder for Minari's format, or a .parquet file for RLlib's")
        ->required();
  }

  void add_exchange_commands() {
    CLI::App* command =
        add("export", export_policy, "Write a trained agent's policy, to run elsewhere");
    add_checkpoint(command, "best");
    add_text(command, "ARGS", "", arguments_.words, "Settings to change, as key=value");
    add_text(command, "--out", "FILE", arguments_.out,
             "An .onnx file, or a .safetensors file for Policy")
        ->required();
    add_text(command, "--env", "ENV", arguments_.env,
             "An environment whose units the actions should have");
    add_mode(command);
    add_option(command, "--seed", kind::count(arguments_.onnx_seed, 0),
               "Makes every session of an ONNX model draw the same noise");

    command =
        add("import-rllib", import_rllib, "Make a run from the checkpoint of RLlib's DreamerV3");
    add_text(command, "CHECKPOINT", "", arguments_.run, "A folder that save_to_path wrote")
        ->required();
    add_text(command, "ARGS", "", arguments_.words, "Settings, as key=value");
    add_text(command, "--env", "ENV", arguments_.env, "The environment that it was trained on")
        ->required();
    add_text(command, "--out", "DIR", arguments_.out, "The new run's folder [runs/ENV-TIME]");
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

  void add_settings(CLI::App* command,
                    const std::string& words = "ENV, and settings as key=value") {
    add_text(command, "ARGS", "", arguments_.words, words);
    add_text(command, "--preset", "NAME", arguments_.presets, "Settings by name; may be repeated")
        ->allow_extra_args(false);
    add_text(command, "--config", "FILE", arguments_.config_file, "A YAML file of settings");
  }

  void add_data(CLI::App* command) {
    add_text(command, "--data", "PATH", arguments_.data,
             "Recorded data: a file, a folder or a pattern; may be repeated")
        ->allow_extra_args(false);
  }

  void add_mode(CLI::App* command) {
    const auto choose = [this](const std::string& name) {
      arguments_.mode = deploy::mode_named("--mode", name);
    };
    CLI::Option* mode =
        command
            ->add_option_function<std::string>(
                "--mode", choose, "evaluate, deterministic or explore [as the run was evaluated]")
            ->type_name("MODE");
    CLI::Option* explore = command->add_flag_callback(
        "--explore", [=] { choose("explore"); },
        "Sample actions, instead of taking the most likely");
    command
        ->add_flag_callback(
            "--deterministic", [=] { choose("deterministic"); },
            "Take Dreamer's most likely latent too, instead of sampling it")
        ->excludes(mode, explore->excludes(mode));
  }

  void add_play(CLI::App* command) {
    add_run(command, "best");
    add_text(command, "ARGS", "", arguments_.words, "Settings to change, as key=value");
    add_mode(command);
    add_text(command, "--env", "ENV", arguments_.env,
             "An environment with the same spaces [the run's]");
    add_count(command, "--episodes", arguments_.episodes, {1, 1'000'000}, "Episodes to play");
  }

  void add_spaces(CLI::App* command) {
    add_settings(command);
    add_data(command);
    add_text(command, "--obs", "SPACE", arguments_.observation,
             "In place of ENV: 3, 64x64x3 or discrete:16");
    add_text(command, "--actions", "SPACE", arguments_.action, "With --obs: discrete:6 or box:1");
  }

  void add_checkpoint(CLI::App* command, const std::string& usual) {
    add_text(command, "DIR", "", arguments_.run, "A run's folder")->required();
    add_text(command, "--checkpoint", "WHICH", arguments_.checkpoint,
             "latest, best or a path [" + usual + "]");
  }

  void add_run(CLI::App* command, const std::string& usual) {
    add_checkpoint(command, usual);
    add_count(command, "--seed", arguments_.seed, {0, kind::kNoLimit}, "Picks the episodes");
  }

  static CLI::Option* add_text(CLI::App* command, const std::string& name, const std::string& type,
                               auto& variable, const std::string& help) {
    return command->add_option(name, variable, help)->type_name(type);
  }

  /// Numbers are read and checked as settings are.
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
               fmt::format("{} [{}]", help, variable));
  }

  void check_command(const std::string& name) const {
    if (name.starts_with('-') || std::ranges::find(names_, name) != names_.end()) return;
    throw InputError("unknown command '{}'; choose from {}", excerpt(name),
                     fmt::join(names_, ", "));
  }

  CLI::App app_{"Reverie trains agents with DreamerV3, and from recorded data.", "reverie"};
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
