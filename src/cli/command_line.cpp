// Parses the command line, and turns errors into a message and an exit status.
#include "cli/command_line.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <iostream>

#include "api/dream.h"
#include "base/errors.h"
#include "base/yaml.h"
#include "cli/arguments.h"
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
    command->add_option("--out", arguments_.out, "The new run's folder [runs/ENV-TIME]")
        ->type_name("DIR");
    add_data(command);

    command = add("resume", resume, "Go on with a run, from its last checkpoint");
    command->add_option("DIR", arguments_.run, "A run's folder")->required()->type_name("");
    command->add_option("ARGS", arguments_.words, "Settings to change, as key=value")
        ->type_name("");
    command->add_option("--env", arguments_.env, "The run's environment, if you must name it again")
        ->type_name("ENV");
    command->add_flag("--same-task", arguments_.same_task,
                      "Keep the replay, although the environment or the data has changed");

    command = add("eval", eval, "Play episodes with a trained agent");
    add_play(command);
    command->add_option("--video", arguments_.video, "A .gif file for the first episode")
        ->type_name("FILE");

    command = add("dream", dream, "Let a trained agent watch a few steps and imagine the rest");
    add_run(command, "latest");
    command->add_option("--env", arguments_.env, "The environment to play, if the replay is gone")
        ->type_name("ENV");
    add_count(command, "--burn-in", arguments_.dream.burn_in, {0, 4096}, "Steps to watch");
    add_count(command, "--horizon", arguments_.dream.horizon, {1, 4096}, "Steps to imagine");
    command
        ->add_option_function<std::string>(
            "--actions", [this](auto& name) { choose_actions(name); },
            "actor, replayed or random [actor; for a picture, replayed]")
        ->type_name("MODE");
    command
        ->add_option(
            "--out", arguments_.out,
            "Truth, dream and error as .gif, .png, .svg or .html; or the arrays as .safetensors")
        ->type_name("FILE");

    command = add("report", report,
                  "Write a page with the curves, the settings and a dream of some runs");
    command->add_option("DIR", arguments_.words, "Run folders")->required()->type_name("");
    command
        ->add_option("--out", arguments_.out,
                     "[report.html, inside the folder if there is just one]")
        ->type_name("FILE");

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
      command->add_option("--env", arguments_.env, "The environment that the data should fit")
          ->type_name("ENV");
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
    command
        ->add_option("--out", arguments_.out,
                     "A new folder for Minari's format, or a .parquet file for RLlib's")
        ->required()
        ->type_name("PATH");
  }

  void add_exchange_commands() {
    CLI::App* command =
        add("export", export_policy, "Write a trained agent's policy, to run elsewhere");
    add_checkpoint(command, "best");
    command->add_option("--out", arguments_.out, "An .onnx file, or a .safetensors file for Policy")
        ->required()
        ->type_name("FILE");
    command
        ->add_option("--env", arguments_.env, "An environment whose units the actions should have")
        ->type_name("ENV");
    add_mode(command);

    command =
        add("import-rllib", import_rllib, "Make a run from the checkpoint of RLlib's DreamerV3");
    command->add_option("CHECKPOINT", arguments_.run, "A folder that save_to_path wrote")
        ->required()
        ->type_name("");
    command->add_option("ARGS", arguments_.words, "Settings, as key=value")->type_name("");
    command->add_option("--env", arguments_.env, "The environment that it was trained on")
        ->required()
        ->type_name("ENV");
    command->add_option("--out", arguments_.out, "The new run's folder [runs/ENV-TIME]")
        ->type_name("DIR");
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
    command->add_option("ARGS", arguments_.words, words)->type_name("");
    command->add_option("--preset", arguments_.presets, "Settings by name; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME");
    command->add_option("--config", arguments_.config_file, "A YAML file of settings")
        ->type_name("FILE");
  }

  void add_data(CLI::App* command) {
    command
        ->add_option("--data", arguments_.data,
                     "Recorded data: a file, a folder or a pattern; may be repeated")
        ->allow_extra_args(false)
        ->type_name("PATH");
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
    command->add_option("ARGS", arguments_.words, "Settings to change, as key=value")
        ->type_name("");
    add_mode(command);
    command->add_option("--env", arguments_.env, "An environment with the same spaces [the run's]")
        ->type_name("ENV");
    add_count(command, "--episodes", arguments_.episodes, {1, 1'000'000}, "Episodes to play");
  }

  void add_spaces(CLI::App* command) {
    add_settings(command);
    add_data(command);
    command
        ->add_option("--obs", arguments_.observation, "In place of ENV: 3, 64x64x3 or discrete:16")
        ->type_name("SPACE");
    command->add_option("--actions", arguments_.action, "With --obs: discrete:6 or box:1")
        ->type_name("SPACE");
  }

  void add_checkpoint(CLI::App* command, const std::string& usual) {
    command->add_option("DIR", arguments_.run, "A run's folder")->required()->type_name("");
    command
        ->add_option("--checkpoint", arguments_.checkpoint,
                     "latest, best or a path [" + usual + "]")
        ->type_name("WHICH");
  }

  void add_run(CLI::App* command, const std::string& usual) {
    add_checkpoint(command, usual);
    add_count(command, "--seed", arguments_.seed, {0, kind::kNoLimit}, "Picks the episodes");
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

  void choose_actions(const std::string& typed) {
    arguments_.chose_actions = true;
    arguments_.dream.actions = dream_actions_named("--actions", typed);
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
