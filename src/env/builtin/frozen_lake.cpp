#include <algorithm>
#include <array>

#include "env/builtin/built_in.h"

namespace reverie {
namespace {

/// Rows of S (start), F (frozen), H (hole) and G (goal).
using Map = std::vector<std::string>;

constexpr size_t kLongestSide = 64;
constexpr int64_t kSmallLimit = 100;
constexpr int64_t kLargeLimit = 200;
constexpr double kSuccessRate = 1.0 / 3;

const Map kSmallMap = {"SFFF", "FHFH", "FFFH", "HFFG"};
const Map kLargeMap = {"SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF",
                       "FFFHFFFF", "FHHFFFHF", "FHFFHFHF", "FFFHFFFG"};

Binding map_binding(Map& map) {
  const auto set = [&map](const Json& rows) {
    if (!rows.is_array() || rows.size() > kLongestSide) return rows.is_null();
    for (const Json& row : rows) {
      map.push_back(row.is_string() ? row.get<std::string>() : "");
      if (map.back().empty() || map.back().size() != std::min(map[0].size(), kLongestSide) ||
          map.back().find_first_not_of("SFHG") != std::string::npos) {
        return false;
      }
    }
    return std::ranges::any_of(map, [](auto& row) { return row.find('S') != std::string::npos; });
  };
  return {.expected =
              "rows of equal length such as [SF, HG], made of S, F, H and G, with an S, and "
              "at most 64 by 64",
          .set = set};
}

/// Walk to the goal without falling into a hole. On slippery ice a step may go sideways.
class FrozenLake final : public BuiltInEnv {
 public:
  FrozenLake(std::string map_name, int64_t limit)
      : BuiltInEnv(limit), map_name_(std::move(map_name)) {}

  Spaces spaces() const override {
    return Spaces::of(Field::discrete(height() * width()), Field::discrete(4));
  }
  /// Returns no threshold for a customized slippery task. Slipping makes some falls unavoidable,
  /// and how many depends on the map, the success rate and the time limit.
  std::optional<double> solved_return() const override {
    if (!slippery_) return 0.95;
    const bool is_usual = own_map_.empty() && success_rate_ == kSuccessRate &&
                          time_limit() == (map_name_ == "4x4" ? kSmallLimit : kLargeLimit);
    return is_usual ? std::optional(0.7) : std::nullopt;
  }
  double frames_per_second() const override { return 4; }

  Array render() const override {
    const int64_t side = 256 / std::max(height(), width());
    const auto corner = [&](int64_t cell, double share) {
      const auto [row, column] = std::div(cell, width());
      const auto pixels = [&](int64_t index) {
        return (static_cast<double>(index) + share) * static_cast<double>(side);
      };
      return Canvas::Point{pixels(column), pixels(row)};
    };
    Canvas canvas(height() * side, width() * side);
    for (int64_t cell = 0; cell < height() * width(); ++cell) {
      const Colour ground = tile(cell) == 'G' ? Colour{240, 200, 60} : Colour{205, 230, 245};
      canvas.box(corner(cell, 0.03), corner(cell, 0.97),
                 tile(cell) == 'H' ? Colour{30, 60, 110} : ground);
    }
    canvas.line(corner(cell_, 0.5), corner(cell_, 0.5), 0.6 * static_cast<double>(side),
                {204, 77, 77});
    return canvas.picture();
  }

 private:
  std::vector<Setting> arguments() override {
    return {{"desc", map_binding(own_map_)},
            {"map_name", kind::choice(map_name_, {"4x4", "8x8"})},
            {"is_slippery", kind::flag(slippery_)},
            {"success_rate", kind::number(success_rate_, 0, 1)}};
  }

  const Map& map() const {
    if (!own_map_.empty()) return own_map_;
    return map_name_ == "4x4" ? kSmallMap : kLargeMap;
  }
  int64_t height() const { return std::ssize(map()); }
  int64_t width() const { return std::ssize(map()[0]); }
  char tile(int64_t cell) const { return map()[cell / width()][cell % width()]; }

  void serialize_task(const Archive& archive) override { archive("cell", cell_); }

  void restart(Rng& rng) override {
    std::vector<int64_t> starts;
    for (int64_t cell = 0; cell < height() * width(); ++cell) {
      if (tile(cell) == 'S') starts.push_back(cell);
    }
    cell_ = starts.at(static_cast<size_t>(rng.uniform() * static_cast<double>(starts.size())));
  }

  Outcome advance(const Array& action, Rng& rng) override {
    // Left, down, right and up, as changes of row and column.
    constexpr std::array<std::array<int64_t, 2>, 4> kMoves = {{{0, -1}, {1, 0}, {0, 1}, {-1, 0}}};
    int64_t direction = action.values<int64_t>()[0];
    const double luck = rng.uniform();
    const double slip = slippery_ ? (1 - success_rate_) / 2 : 0;
    if (luck < slip) direction += 3;
    if (luck >= 1 - slip) direction += 1;

    const auto [down, right] = kMoves.at(direction % 4);
    cell_ = std::clamp<int64_t>(cell_ / width() + down, 0, height() - 1) * width() +
            std::clamp<int64_t>(cell_ % width() + right, 0, width() - 1);
    const bool arrived = tile(cell_) == 'G';
    return {.reward = arrived ? 1.0 : 0.0, .terminated = arrived || tile(cell_) == 'H'};
  }

  Array observe() const override { return Array::integer(cell_); }

  Map own_map_;
  std::string map_name_;
  bool slippery_ = true;
  double success_rate_ = kSuccessRate;
  int64_t cell_ = 0;
};

}  // namespace

std::unique_ptr<BuiltInEnv> make_frozen_lake() {
  return std::make_unique<FrozenLake>("4x4", kSmallLimit);
}

std::unique_ptr<BuiltInEnv> make_frozen_lake_8x8() {
  return std::make_unique<FrozenLake>("8x8", kLargeLimit);
}

}  // namespace reverie
