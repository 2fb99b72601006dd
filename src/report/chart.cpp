#include "report/chart.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/canvas.h"

namespace reverie {
namespace {

// Okabe and Ito's colours, which people with any kind of colour blindness can tell apart.
constexpr auto kPalette = std::to_array<Colour>(
    {{0, 114, 178}, {230, 159, 0}, {204, 121, 167}, {0, 158, 115}, {213, 94, 0}, {86, 180, 233}});

constexpr double kWidth = 400;
constexpr double kHeight = 260;
constexpr double kLegendRow = 20;

Colour colour_of(size_t index) { return kPalette[index % kPalette.size()]; }

/// Maps values to pixels along one side.
struct Axis {
  double from;
  double to;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void cover(const std::vector<double>& values) {
    for (const double value : values) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }

  void widen(double share) {
    if (least > most) least = most = 0;
    const double room = most - least > 1e-9 * std::abs(most) ? share * (most - least)
                                                             : std::max(1.0, std::abs(most)) / 2;
    least -= room;
    most += room;
  }

  double operator()(double value) const {
    return std::lerp(from, to, (value - least) / (most - least));
  }

  /// Returns ticks at multiples of 1, 2 or 5 times a power of ten.
  std::vector<double> ticks() const {
    const double power = std::pow(10, std::floor(std::log10((most - least) / 2.5)));
    const double steps = (most - least) / power;
    const double step = power * (steps > 12 ? 5 : steps > 6 ? 2 : 1);
    std::vector<double> values;
    for (auto i = std::llround(std::ceil(least / step)); static_cast<double>(i) * step <= most; ++i)
      values.push_back(static_cast<double>(i) * step);
    return values;
  }
};

/// The position and axes of one chart in a grid.
struct Frame {
  Frame(const Chart& chart, size_t index, size_t columns, double top) {
    const size_t row = index / columns;
    const double left = kWidth * static_cast<double>(index % columns);
    top += kHeight * static_cast<double>(row);
    x = {.from = left + 56, .to = left + kWidth - 18};
    y = {.from = top + kHeight - 44, .to = top + 30};
    for (const Series& series : chart.series) {
      x.cover(series.x);
      for (const auto* values : {&series.y, &series.low, &series.high}) y.cover(*values);
    }
    x.widen(0);
    y.widen(0.05);
  }

  Axis x{};
  Axis y{};
};

Canvas::Point size_of(std::span<const Chart> charts, size_t columns) {
  const size_t rows = (charts.size() + columns - 1) / columns;
  return {kWidth * static_cast<double>(std::min(columns, charts.size())),
          kHeight * static_cast<double>(rows)};
}

std::string tick_label(double value) {
  if (std::abs(value) >= 1e6 && std::abs(value) < 1e10) return fmt::format("{:.4g}M", value / 1e6);
  return std::abs(value) >= 1e4 && std::abs(value) < 1e6 ? fmt::format("{:.4g}k", value / 1e3)
                                                         : fmt::format("{:.4g}", value);
}

std::string text(double x, double y, std::string_view attributes, std::string_view words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes,
                     escape_markup(words));
}

std::string series_svg(const Series& series, const Frame& frame) {
  const auto points = [&](const std::vector<double>& values) {
    std::vector<std::string> pairs;
    pairs.reserve(values.size());
    for (size_t i = 0; i < values.size(); ++i)
      pairs.push_back(fmt::format("{:.1f},{:.1f}", frame.x(series.x[i]), frame.y(values[i])));
    return pairs;
  };
  const std::string colour = css_colour(series.colour);
  std::string svg;
  if (!series.low.empty()) {
    std::vector<std::string> back = points(series.high);
    std::ranges::reverse(back);
    svg = fmt::format(R"(<polygon points="{} {}" fill="{}" opacity="0.2"/>)",
                      fmt::join(points(series.low), " "), fmt::join(back, " "), colour);
  }
  const std::vector<std::string> line = points(series.y);
  // Repeating the first point makes a lone one a dot.
  return svg +
         fmt::format(
             R"(<polyline points="{} {}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round" stroke-linejoin="round"/>)",
             line.empty() ? "" : line[0], fmt::join(line, " "), colour,
             line.size() == 1 ? 6 : 1.75);
}

std::string chart_svg(const Chart& chart, const Frame& frame) {
  const auto& [x, y] = frame;
  std::string svg =
      text(x.from, y.to - 10, R"(font-size="13" font-weight="600" fill="#222")", chart.title);
  svg += text((x.from + x.to) / 2, y.from + 34, R"(text-anchor="middle")", chart.x_label);
  for (const double tick : x.ticks())
    svg += text(x(tick), y.from + 17, R"(text-anchor="middle")", tick_label(tick));
  for (const double tick : y.ticks()) {
    svg +=
        fmt::format(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="#e4e4e4"/>)", x.from, y(tick), x.to);
    svg += text(x.from - 6, y(tick) + 4, R"(text-anchor="end")", tick_label(tick));
  }
  for (const Series& series : chart.series) svg += series_svg(series, frame);
  return svg + "\n";
}

}  // namespace

std::string to_svg(std::span<const Chart> charts, size_t columns) {
  std::map<size_t, std::string> legend;
  for (const Chart& chart : charts) {
    for (const Series& series : chart.series) legend.emplace(series.colour, series.label);
  }
  std::string body;
  double top = 0;
  for (const auto& [colour, label] : legend) {
    top += kLegendRow;
    body += fmt::format(R"(<path d="M56 {}h18" stroke="{}" stroke-width="3"/>)", top - 4,
                        css_colour(colour));
    body += text(80, top, R"(font-size="12" fill="#222")", label);
  }
  for (size_t i = 0; i < charts.size(); ++i)
    body += chart_svg(charts[i], Frame(charts[i], i, columns, top));
  const auto [width, height] = size_of(charts, columns);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="system-ui, sans-serif" font-size="11" fill="#666">)"
      R"(<rect width="100%" height="100%" fill="#fff"/>{2}</svg>)"
      "\n",
      width, height + top, body);
}

std::string css_colour(size_t colour) {
  return fmt::format("#{:02x}", fmt::join(colour_of(colour), ""));
}

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    escaped +=
        is_special ? fmt::format("&#{};", int{c}) : std::string(1, c >= 0 && c < ' ' ? ' ' : c);
  }
  return escaped;
}

}  // namespace reverie
