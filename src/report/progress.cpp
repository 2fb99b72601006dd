#include "report/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "report/units.h"

namespace reverie {
namespace {

constexpr double kSecondsBetweenBars = 0.2;
constexpr double kSecondsBetweenLines = 10;
constexpr size_t kWidestBar = 30;

bool is_terminal(std::FILE* out) {
  const char* const term = std::getenv("TERM");
  return out != nullptr && isatty(fileno(out)) != 0 &&
         (term == nullptr || std::string_view(term) != "dumb");
}

size_t columns(std::FILE* terminal) {
  winsize size{};
  return ioctl(fileno(terminal), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::FILE* out, std::string unit)
    : out_(out), unit_(std::move(unit)), terminal_(is_terminal(out)) {}

Progress::~Progress() { erase_bar(); }

std::string Progress::describe(const Status& status) const {
  std::string text = format_count(status.steps) + " " + unit_;
  if (status.train_return) text += fmt::format(" | return {:.4g}", *status.train_return);
  const double seconds = status.seconds - origin_.seconds;
  if (seconds <= 0 || status.steps == origin_.steps) return text;
  const double speed = static_cast<double>(status.steps - origin_.steps) / seconds;
  text += fmt::format(" | {:.{}f} {}/s", speed, speed < 10 ? 2 : 0, unit_);
  if (const double gained = status.done.value_or(0) - origin_.done.value_or(0); gained > 0) {
    const double left = std::max(0.0, 1 - status.done.value_or(0)) * seconds / gained;
    text += fmt::format(" | {} left", format_duration(left));
  }
  return text;
}

void Progress::show(const Status& status) {
  const double interval = terminal_ ? kSecondsBetweenBars : kSecondsBetweenLines;
  if (out_ == nullptr || status.seconds < shown_at_ + interval) return;
  if (!terminal_) return announce(status, "");

  std::string line = describe(status);
  const size_t room = columns(out_) - 1;
  if (status.done && room > line.size() + 8) {
    const size_t width = std::min(room - line.size() - 3, kWidestBar);
    const auto filled =
        static_cast<size_t>(std::min(*status.done, 1.0) * static_cast<double>(width));
    line = fmt::format("[{:-<{}}] {}", std::string(filled, '#'), width, line);
  }
  std::fputs(fmt::format("\r{}\x1b[K", line.substr(0, room)).c_str(), out_);
  bar_shown_ = true;
  shown_at_ = status.seconds;
}

void Progress::announce(const Status& status, const std::string& remark) {
  if (out_ == nullptr) return;
  erase_bar();
  std::fputs(fmt::format("{}{}{}\n", describe(status), remark.empty() ? "" : " | ", remark).c_str(),
             out_);
  shown_at_ = status.seconds;
}

void Progress::erase_bar() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\x1b[K", out_);
}

}  // namespace reverie
