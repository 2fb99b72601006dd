#pragma once

#include <span>

#include "base/array.h"

namespace reverie {

/// A line, and perhaps a band around it. All values are finite.
struct Series {
  std::string label;
  size_t colour = 0;  // An index into a fixed palette, which repeats.
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> low;
  std::vector<double> high;
};

struct Chart {
  std::string title;
  std::string x_label;
  std::vector<Series> series;
};

/// Draws the charts in a grid, under one legend.
std::string to_svg(std::span<const Chart> charts, size_t columns);

/// Returns a palette colour in the form "#0072b2".
std::string css_colour(size_t colour);
/// Escapes text for HTML and SVG, including attribute values.
std::string escape_markup(std::string_view text);

}  // namespace reverie
