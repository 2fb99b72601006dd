#pragma once

#include <cstdint>

/// Flags that say when a setting has an effect, and when it may change.
namespace reverie::trait {

constexpr uint32_t kAlways = 0;

// A setting has an effect only if the run meets all of its conditions below. `Algorithm::settings`
// says which of the first six an algorithm meets, and `why_unused` defines the others.
constexpr uint32_t kDreamer = 1 << 0;
constexpr uint32_t kCloning = 1 << 1;
constexpr uint32_t kWeighted = 1 << 2;
constexpr uint32_t kMarwil = 1 << 3;
constexpr uint32_t kIql = 1 << 4;
constexpr uint32_t kDiscount = 1 << 5;
constexpr uint32_t kRecipeOf2023 = 1 << 6;
constexpr uint32_t kRecipeOf2025 = 1 << 7;
constexpr uint32_t kCritic = 1 << 8;
constexpr uint32_t kOnline = 1 << 9;
constexpr uint32_t kOffline = 1 << 10;
constexpr uint32_t kData = 1 << 11;
constexpr uint32_t kEnv = 1 << 12;
constexpr uint32_t kWorkers = 1 << 13;
constexpr uint32_t kCuriosity = 1 << 14;
constexpr uint32_t kGpu = 1 << 15;
constexpr uint32_t kDreams = 1 << 16;
constexpr uint32_t kMemory = 1 << 17;
constexpr uint32_t kGaussian = 1 << 18;
constexpr uint32_t kActor = 1 << 19;
constexpr uint32_t kEvaluated = 1 << 20;

constexpr uint32_t kFixedByModel = 1 << 24;  // Trained weights depend on it.
/// The replay buffer or the random generators depend on it.
constexpr uint32_t kFixedByRun = 1 << 25;
constexpr uint32_t kPlayable = 1 << 26;    // It can be changed when running a trained agent.
constexpr uint32_t kIncidental = 1 << 27;  // A report groups runs that differ only in it.

}  // namespace reverie::trait
