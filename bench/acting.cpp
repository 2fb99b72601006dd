// acting_bench POLICY CALLS: times Policy::act on vector observations of size 4, for acting.py.
// Prints the duration of each call in seconds, as JSON.
#include <reverie/policy.h>

#include <chrono>
#include <iostream>
#include <random>

int main(int /*argc*/, char** argv) try {
  using Clock = std::chrono::steady_clock;
  reverie::Policy policy(argv[1]);
  std::mt19937 generator(std::random_device{}());
  const auto number = [&] { return std::uniform_real_distribution(-1.0, 1.0)(generator); };
  std::vector<double> seconds(std::stoi(argv[2]));
  for (double& spent : seconds) {
    const auto observation = reverie::Array::floats({number(), number(), number(), number()});
    const Clock::time_point start = Clock::now();
    policy.act(observation);
    spent = std::chrono::duration<double>(Clock::now() - start).count();
  }
  const char* before = R"({"seconds": [)";
  for (const double spent : seconds) {
    std::cout << before << spent;
    before = ", ";
  }
  std::cout << "]}\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
