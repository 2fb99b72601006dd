// play_env ID SEED [ARGUMENT YAML]... plays the actions on standard input, one JSON value a line.
// It prints a JSON line for each reset and each step, and resets when an episode ends.
#include <iostream>
#include <nlohmann/json.hpp>

#include "env/builtin/built_in.h"

namespace reverie {
namespace {

Json to_json(const Arrays& observation) {
  const Array& array = observation.at(kObservation);
  const auto list = [](auto values) { return Json(std::vector(values.begin(), values.end())); };
  if (array.dtype() == DType::kInt64) return array.values<int64_t>()[0];
  return array.dtype() == DType::kUint8 ? list(array.values<uint8_t>())
                                        : list(array.values<float>());
}

void play(const std::vector<std::string>& words) {
  EnvConfig arguments;
  for (size_t i = 2; i < words.size(); i += 2) arguments[words[i]] = words.at(i + 1);
  const auto env = make_env(words.at(0), arguments);
  std::cout << to_json(env->reset(std::stoull(words.at(1)))) << '\n';
  for (std::string line; std::getline(std::cin, line);) {
    const Json action = Json::parse(line);
    const Step step =
        env->step({{kAction, action.is_array() ? Array::floats(action) : Array::integer(action)}});
    std::cout << Json{to_json(step.observation), step.reward, step.terminated, step.truncated}
              << '\n';
    if (step.ends_episode()) std::cout << to_json(env->reset(std::nullopt)) << '\n';
  }
}

}  // namespace
}  // namespace reverie

int main(int argc, char** argv) {
  try {
    reverie::play({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
