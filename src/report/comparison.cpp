#include "report/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/canvas.h"
#include "base/rows.h"
#include "base/text.h"
#include "report/image_files.h"

namespace reverie {
namespace {

constexpr int64_t kPanelSide = 128;  // Smaller images are enlarged towards this.
constexpr int64_t kGap = 4;
constexpr int64_t kMostCharts = 12;  // For one field.
constexpr size_t kColumns = 3;
constexpr size_t kSheetFrames = 8;

double value_at(const Array& array, int64_t index) {
  return with_values(array, [&](auto values) { return static_cast<double>(values[index]); });
}

int64_t zoom_for(const Field& image) {
  return std::max<int64_t>(1, kPanelSide / std::max(image.shape[0], image.shape[1]));
}

Array difference(const Array& a, Array b) {
  const std::span<uint8_t> values = b.values<uint8_t>();
  std::ranges::transform(a.values<uint8_t>(), values, values.begin(),
                         [](int x, int y) { return std::abs(x - y); });
  return b;
}

/// Gives an unbounded float field the range of the true values, so that both panels share a scale.
Field with_range(Field field, const Array& truth) {
  if (field.dtype == DType::kFloat32 && field.low.empty()) {
    const auto [least, most] = std::ranges::minmax(truth.values<float>());
    field.low = {least};
    field.high = {most};
  }
  return field;
}

Chart chart_of(const std::string& title, const Array& truth, const Array& model, int64_t element) {
  Chart chart{
      .title = title, .x_label = "step", .series = {{"truth", 0}, {"dream", 1}, {"error", 2}}};
  const int64_t width = element_count(truth.row_shape());
  for (int64_t step = 0; step < truth.rows(); ++step) {
    const double real = value_at(truth, step * width + element);
    const double dreamed = value_at(model, step * width + element);
    if (!std::isfinite(dreamed - real)) continue;
    for (Series& series : chart.series) {
      series.x.push_back(static_cast<double>(step));
      series.y.push_back(std::array{real, dreamed, dreamed - real}[series.colour]);
    }
  }
  return chart;
}

/// Returns `steps` of the first sequence in a time-major array that holds `rows` sequences.
Array first_row(Array array, int64_t rows, StepRange steps, const Shape& shape) {
  array.reshape(stacked(array.size() / element_count(shape), shape));
  Shape picked(steps.count);
  for (int64_t i = 0; i < steps.count; ++i) picked[i] = (steps.first + i) * rows;
  return take_rows(array, picked);
}

Array likeliest_classes(const Array& scores) {
  Array classes(DType::kInt64, {scores.rows()});
  for (int64_t row = 0; row < scores.rows(); ++row) {
    const auto values = scores.values<float>().subspan(row * scores.shape()[1], scores.shape()[1]);
    classes.values<int64_t>()[row] = std::ranges::max_element(values) - values.begin();
  }
  return classes;
}

}  // namespace

Comparison compare(const Spaces& spaces, const Batch& batch, const Arrays& dream, StepRange steps) {
  Comparison comparison;
  const auto add = [&](const std::string& key, const Field& field, const Array& truth,
                       const Array& model) {
    const Array dreamed = first_row(model, batch.rows, {0, steps.count},
                                    field.is_discrete() ? Shape{field.classes} : field.shape);
    comparison.space[key] = field;
    comparison.truth[key] = first_row(truth, batch.rows, steps, field.shape);
    comparison.model[key] = field.is_discrete() ? likeliest_classes(dreamed) : dreamed;
  };
  for (const auto& [key, field] : spaces.observation) {
    const std::string name =
        dream_key("observations") + (spaces.observation.size() > 1 ? "/" + key : "");
    if (dream.contains(name)) add(key, field, batch.observation.at(key), dream.at(name));
  }
  add(spaces.observation.contains("reward") ? "(reward)" : "reward", Field::vector(1), batch.reward,
      dream.at(dream_key("rewards")));
  return comparison;
}

Array as_picture(const Array& image, const Field& field) {
  const Field ranged = with_range(field, image);
  const double black = ranged.low.empty() ? 0 : ranged.low[0];
  const double white = ranged.low.empty() ? 255 : ranged.high[0];
  const int64_t channels = field.shape[2];
  Array picture(DType::kUint8, {field.shape[0], field.shape[1], 3});
  for (int64_t i = 0; i < picture.size(); ++i) {
    double value = channels == 3 ? value_at(image, i) : 0;
    for (int64_t c = 0; channels != 3 && c < channels; ++c)
      value += value_at(image, i / 3 * channels + c) / static_cast<double>(channels);
    const double share = (value - black) / (white - black);
    picture.values<uint8_t>()[i] =
        share > 0 ? static_cast<uint8_t>(std::lround(255 * std::min(share, 1.0))) : 0;
  }
  return picture;
}

bool Comparison::has_images() const {
  return std::ranges::any_of(space, [](const auto& entry) { return entry.second.is_image(); });
}

std::vector<Array> Comparison::frames() const {
  Space images;
  int64_t height = -kGap;
  int64_t panel = 0;
  for (const auto& [key, field] : space) {
    if (!field.is_image()) continue;
    images[key] = with_range(field, truth.at(key));
    height += field.shape[0] * zoom_for(field) + kGap;
    panel = std::max(panel, field.shape[1] * zoom_for(field) + kGap);
  }
  std::vector<Array> pictures;
  for (int64_t step = 0; !images.empty() && step < truth.begin()->second.rows(); ++step) {
    Canvas canvas(height, 3 * panel - kGap);
    const Arrays real = get_row(truth, step);
    const Arrays dreamed = get_row(model, step);
    int64_t top = 0;
    for (const auto& [key, field] : images) {
      const Array left = as_picture(real.at(key), field);
      const Array middle = as_picture(dreamed.at(key), field);
      canvas.paste(left, top, 0, zoom_for(field));
      canvas.paste(middle, top, panel, zoom_for(field));
      canvas.paste(difference(left, middle), top, 2 * panel, zoom_for(field));
      top += field.shape[0] * zoom_for(field) + kGap;
    }
    pictures.push_back(canvas.picture());
  }
  return pictures;
}

Array Comparison::sheet() const {
  const std::vector<Array> all = frames();
  const size_t count = std::min(all.size(), kSheetFrames);
  const int64_t pitch = all[0].rows() + kGap;
  Canvas canvas(static_cast<int64_t>(count) * pitch - kGap, all[0].shape()[1]);
  for (size_t i = 0; i < count; ++i) {
    canvas.paste(all[i * (all.size() - 1) / std::max<size_t>(count - 1, 1)],
                 static_cast<int64_t>(i) * pitch, 0);
  }
  return canvas.picture();
}

std::vector<Chart> Comparison::charts() const {
  std::vector<Chart> all;
  for (const auto& [key, field] : space) {
    const int64_t width = field.is_image() || field.is_mask() ? 0 : element_count(field.shape);
    for (int64_t i = 0; i < std::min(width, kMostCharts); ++i) {
      all.push_back(chart_of(width == 1 ? key : fmt::format("{} {}", key, i), truth.at(key),
                             model.at(key), i));
    }
  }
  return all;
}

std::string Comparison::svg() const { return to_svg(charts(), kColumns); }

std::string Comparison::html() const {
  if (!has_images()) return svg();
  return fmt::format(
      R"(<figure><img alt="A dream" src="data:image/gif;base64,{}">)"
      "<figcaption>From left to right: truth, dream and error.</figcaption></figure>\n{}",
      to_base64(encode_gif(frames())), svg());
}

}  // namespace reverie
