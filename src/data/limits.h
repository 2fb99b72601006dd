#pragma once

#include <cstdint>

/// Limits on what a data file may contain. docs/reference/formats.md lists them for users.
namespace reverie::data {

constexpr int64_t kLargestCell = 256 << 20;     // Bytes of one line of text, or one unpacked cell.
constexpr int64_t kLargestStep = 64 << 20;      // Bytes of one step of one column.
constexpr int64_t kLargestRead = 2000LL << 20;  // Bytes read at once: one column of an episode.
constexpr int64_t kMostStepValues = kLargestStep / 8;  // In the text of one step.
constexpr int64_t kDeepest = 32;                       // Levels of nesting, and axes of an array.
constexpr int64_t kMostClasses = 65536;

/// The approximate number of bytes of a file that one task decodes.
constexpr int64_t kBlockBytes = 1 << 20;

}  // namespace reverie::data
