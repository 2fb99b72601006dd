#pragma once

#include "core/config.h"
#include "team/team.h"

/// How a run's work is spread over learners and devices. Nothing here communicates.
namespace reverie {

/// The config of a lone learner that had only this one's batch, environments, threads and memory.
Config share_of(Config config, const Team& team);

struct Gpu {
  int64_t index;
  std::string name;
};

/// Nothing stands for the CPU. Throws InputError if `device` asks for a GPU that is not there.
std::optional<Gpu> choose_gpu(const std::string& device, const Team& team);

}  // namespace reverie
