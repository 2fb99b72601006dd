#pragma once

#include <cstdint>

/// What a setting's row says of it, beside its values.
namespace reverie::trait {

constexpr uint32_t kAlways = 0;

// It has an effect only if the run has all of these that it names. An algorithm's row says which
// of the first six it reads, and `why_unused` when the others hold.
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

constexpr uint32_t kFixedByModel = 1 << 24;  // It gives trained weights their meaning.
constexpr uint32_t kFixedByRun = 1 << 25;    // The replay or the generators rest on it.
constexpr uint32_t kPlayable = 1 << 26;      // It can be given to a trained agent.
constexpr uint32_t kIncidental = 1 << 27;    // It does not set runs apart in a report.

}  // namespace reverie::trait
