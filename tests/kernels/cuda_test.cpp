// The CUDA kernels on threads that stand in for a GPU's, block by block and with its shuffles and
// barriers, against the same bodies on one lane. Under ASan and TSan this finds stray accesses and
// races. nn/fused_test.cpp holds the bodies against their plain twins.
#include <gtest/gtest.h>

#include <array>
#include <barrier>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "kernels/cuda/threads.h"
#include "kernels/one_lane.h"

namespace reverie::testing {
namespace {

using namespace kernels::cuda;

/// What the threads of one block share.
struct Block {
  explicit Block(int threads) : all(threads) {}

  std::barrier<>& barrier_of(int warp, unsigned mask) {
    const std::scoped_lock lock(mutex);
    return groups.try_emplace({warp, mask}, std::popcount(mask)).first->second;
  }

  std::barrier<> all;
  std::mutex mutex;
  std::map<std::pair<int, unsigned>, std::barrier<>> groups;
  std::array<std::array<float, kMostLanes>, 2> offered{};  // Shuffles take these in turn.
  std::array<float, kMostLanes / kWarpSize> shared{};
};

struct HostThread {
  float shuffle_xor(unsigned mask, float x, int step) const {
    const int lane = index % kWarpSize;
    EXPECT_TRUE((mask >> lane & 1U) == 1 && (mask >> (lane ^ step) & 1U) == 1);
    auto& offered = block->offered[shuffles++ % 2];
    offered[index] = x;
    block->barrier_of(index / kWarpSize, mask).arrive_and_wait();
    return offered[index ^ step];
  }
  void sync_block() const { block->all.arrive_and_wait(); }
  float* shared_floats() const { return block->shared.data(); }

  Block* block;
  int index;
  mutable int shuffles = 0;
};

void run_on_threads(const Kernel& kernel) {
  const Blocks blocks(std::visit([](const auto& call) { return call.grid; }, kernel.call));
  std::deque<Block> all;
  std::vector<std::jthread> threads;
  for (int number = 0; number < blocks.count * blocks.threads; ++number) {
    const int index = number % blocks.threads;
    if (index == 0) all.emplace_back(blocks.threads);
    threads.emplace_back([&kernel, number, thread = HostThread{&all.back(), index}] {
      std::visit(
          [&](const auto& call) {
            with_column(call,
                        [&]<class Column>(Column) { run_thread<Column>(call, number, thread); });
          },
          kernel.call);
    });
  }
}

constexpr int kRows = 3;
constexpr int kTeams = 2;  // So one of them takes two rows.

/// Gives buffers of just the right size, with the same random values each time.
struct Memory {  // NOLINT(bugprone-random-generator-seed)
  float* floats(int count, float low = -1, float high = 1) {
    std::vector<float>& values = reals.emplace_back(count);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
    return values.data();
  }
  Matrix pixels(int width) { return {floats(4 * kRows * width), width, width, Type::kFloat32}; }
  Matrix rows(int width, float low = -1, float high = 1) {
    return {floats(kRows * width, low, high), width, width, Type::kFloat32};
  }
  int64_t* classes(int count) { return integers.emplace_back(count, integers.size() % 3).data(); }
  Sums sums(int width, bool are_new) { return {floats(kTeams * width), width, are_new}; }
  kernels::Norm norm(int width, bool is_rms) {
    return {floats(width), floats(width), 0.1F, is_rms};
  }
  NormGradients gradients(int width) {
    return {rows(width), sums(width, true), sums(width, false)};
  }

  std::minstd_rand random;
  std::deque<std::vector<float>> reals;
  std::deque<std::vector<int64_t>> integers;
};

std::vector<Kernel> every_kernel(int width, Memory& m) {
  static constexpr std::array kFirst = {false, true, false};
  static constexpr double kHalf = 0.5;
  Grid grid = Grid::of_packs(kRows, width);
  grid.teams = kTeams;
  const int wide = 3 * width;
  const int odd = 2 * width + 1;
  const Bins bins{.middle = width, .spacing = 1 / static_cast<float>(width), .in_real_units = true};
  const auto positions = [&] { return m.rows(2, 0, static_cast<float>(odd - 1)); };
  const auto rows = [&] { return m.rows(width); };
  return {
      {NormSilu{grid, rows(), m.norm(width, false), rows()}},
      {NormSiluBackward{grid, rows(), m.norm(width, true), rows(), m.gradients(width)}},
      {GruGate{grid, m.rows(wide), m.norm(wide, false), rows(), rows()}},
      {GruGateBackward{grid, m.rows(wide), m.norm(wide, false), rows(), rows(), rows(),
                       m.gradients(wide)}},
      {BlockGate{grid, m.rows(wide), m.floats(wide), 1, rows(), rows()}},
      {BlockGateBackward{grid, m.rows(wide), m.floats(wide), width, rows(), rows(), m.rows(wide),
                         rows(), m.sums(wide, true)}},
      {MaxPool{grid, kRows, m.pixels(width), rows(), rows()}},
      {MaxPoolBackward{grid, 1, m.rows(width, 0, 4), rows(), m.pixels(width)}},
      {Sample{grid, rows(), 0.01F, m.floats(kRows, 0), rows(), rows(), m.classes(kRows)}},
      {SampleBackward{grid, m.rows(width, 0, 0.1F), 0.01F, rows(), rows(), rows()}},
      {SampleNormal{grid, rows(), rows(), rows(), 0.1F, rows(), rows(), rows()}},
      {SampleNormalBackward{
          grid, rows(), rows(), rows(), 0.1F, rows(), {}, rows(), rows(), rows()}},
      {TwohotMean{grid, m.rows(odd), bins, m.floats(kRows)}},
      {TwohotMeanBackward{grid, m.rows(odd), bins, m.floats(kRows), m.floats(kRows), m.rows(odd)}},
      {TwohotLoss{grid, m.rows(odd), positions(), m.rows(2)}},
      {TwohotLossBackward{grid, m.rows(odd), positions(), m.rows(2), m.rows(odd)}},
      {Restart{grid, kFirst.data(), width, 3, m.floats(width), m.classes(width), rows(),
               m.classes(kRows * width), rows(), m.classes(kRows * width), m.rows(wide)}},
      {RestartBackward{grid, kFirst.data(), rows(), m.rows(wide), rows(), m.rows(wide),
                       m.sums(width, true)}},
      {Adam{Grid(width, 1), 0.1F, 0.001F, 1e-8F, true, &kFirst[1], m.floats(1), &kHalf, &kHalf,
            m.floats(width), m.floats(width), m.floats(width, 0), m.floats(width)}}};
}

class CudaThreads : public ::testing::TestWithParam<int> {};

TEST_P(CudaThreads, GiveWhatOneLaneGives) {
  Memory alone;
  Memory together;
  std::set<size_t> kinds;
  for (const Kernel& kernel : every_kernel(GetParam(), alone)) run_on_one_lane(kernel);
  for (const Kernel& kernel : every_kernel(GetParam(), together)) {
    run_on_threads(kernel);
    kinds.insert(kernel.call.index());
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<decltype(Kernel::call)>);
  EXPECT_EQ(together.integers, alone.integers);
  for (size_t i = 0; i < alone.reals.size(); ++i) {
    // Sums of up to 800 terms of about 1, in another order.
    for (size_t j = 0; j < alone.reals[i].size(); ++j)
      ASSERT_NEAR(together.reals[i][j], alone.reals[i][j], 2e-5) << "buffer " << i << " at " << j;
  }
}

// Teams of one lane, of part of a warp, of a warp, and of two and eight warps. The last two
// widths come in packs.
INSTANTIATE_TEST_SUITE_P(Widths, CudaThreads, ::testing::Values(1, 4, 31, 33, 255, 24, 264),
                         ::testing::PrintToStringParamName());

TEST(CudaGrid, FitsAGpuWhateverTheShape) {
  for (const int64_t rows : {0L, 1L, 16L, 15'360L, 4'194'304L, 3'000'000'000L}) {
    for (const int64_t width : {1, 3, 32, 255, 24'576}) {
      const Grid grid(rows, width);
      const Blocks blocks(grid);
      EXPECT_TRUE(std::has_single_bit<unsigned>(grid.lanes));
      EXPECT_LE(grid.teams, std::max(rows, 1L));  // Every team writes its sums.
      EXPECT_LE(blocks.threads, kMostLanes);
      EXPECT_EQ(blocks.threads % grid.lanes, 0);
      EXPECT_GE(blocks.count * blocks.threads, std::max(1, grid.teams * grid.lanes));
    }
  }
}

TEST(CudaMatrix, RoundsToBfloat16AsIeeeDoes) {
  const auto rounded = [](uint32_t bits) { return Bfloat16(std::bit_cast<float>(bits)).bits; };
  EXPECT_EQ(rounded(0x3F808000), 0x3F80);  // Ties go to the even side.
  EXPECT_EQ(rounded(0x3F818000), 0x3F82);
  EXPECT_EQ(rounded(0xBF808001), 0xBF81);
  EXPECT_EQ(rounded(0x7F7FFFFF), 0x7F80);
  EXPECT_TRUE(std::isnan(static_cast<float>(Bfloat16(std::bit_cast<float>(0x7FFFFFFF)))));
}

}  // namespace
}  // namespace reverie::testing
