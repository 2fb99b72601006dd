#pragma once

/// The keys of a goal-conditioned observation, as Gymnasium-Robotics names them.
namespace reverie {

inline constexpr const char* kAchievedGoal = "achieved_goal";
inline constexpr const char* kDesiredGoal = "desired_goal";

}  // namespace reverie
