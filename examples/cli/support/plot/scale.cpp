/// @file
/// Axis ranges and the choice of ticks.
#include "support/plot/scale.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "support/read/number.hpp"
#include "support/write/format.hpp"

namespace support::plotting {
namespace {

/// Values are held within this, so that differences and margins cannot overflow.
constexpr double kLargest = 1e300;

int exponent_of(double value) {
  return static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-14));
}

/// The least 1, 2 or 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double power = std::pow(10.0, exponent_of(least));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least * (1 - 1e-9)) {
      return factor * power;
    }
  }
  return 10 * power;
}

std::string with_minus(const std::string& number) {
  return number.starts_with('-') ? "−" + number.substr(1) : number;
}

std::string power_of_ten(int exponent) {
  constexpr std::array kRaised{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = exponent < 0 ? "10⁻" : "10";
  for (const char digit : std::to_string(std::abs(exponent))) {
    text += kRaised.at(static_cast<std::size_t>(digit - '0'));
  }
  return text;
}

std::string fixed_point(double value, int decimals) {
  std::array<char, 64> text{};
  return with_minus({text.data(), std::to_chars(text.data(), text.data() + text.size(), value,
                                                std::chars_format::fixed, std::max(decimals, 0))
                                      .ptr});
}

/// All the labels of an axis share their power of ten and their number of decimals.
std::string tick_label(double value, double step, double largest) {
  if (value == 0) {
    return "0";
  }
  const int exponent = exponent_of(largest);
  if (exponent >= -3 && exponent < 6) {
    return fixed_point(value, -exponent_of(step));
  }
  return fixed_point(value / std::pow(10.0, exponent), exponent - exponent_of(step)) + "×" +
         power_of_ten(exponent);
}

Ticks linear_ticks(Range range, double most, bool integer) {
  const double length = range.high - range.low;
  double step = round_step(length / most);
  while (std::floor(range.high / step) - std::ceil(range.low / step) < 1) {
    step = round_step(step / 2.6);
  }
  step = integer ? std::max(step, 1.0) : step;
  Ticks ticks;
  if (std::abs(range.low) > 1e5 * step) {
    const double unit = std::pow(10.0, exponent_of(length) + 1);
    const double rounded = std::round((range.low + (length / 2)) / unit) * unit;
    ticks.offset = read_c_number(format_number(rounded, 15)).value_or(0);
  }
  const auto first = std::llround(std::ceil(((range.low - ticks.offset) / step) - 1e-9));
  const auto last = std::llround(std::floor(((range.high - ticks.offset) / step) + 1e-9));
  const double largest = step * static_cast<double>(std::max(std::abs(first), std::abs(last)));
  for (auto i = first; i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    ticks.marks.push_back({ticks.offset + value, tick_label(value, step, largest)});
  }
  return ticks;
}

/// Powers of ten, with 2 and 5 times them over a short range.
Ticks log_ticks(Range shown, double most) {
  shown = {std::max(shown.low, -std::log10(kLargest)), std::min(shown.high, std::log10(kLargest))};
  const double decades = shown.high - shown.low;
  const auto stride = static_cast<int>(std::ceil(decades / most));
  const bool plain = shown.low > -3.5 && shown.high < 4.5;
  const bool between = decades < std::max(2.0, most / 3.3);
  Ticks ticks;
  for (auto exponent = static_cast<int>(shown.low) - 1; exponent <= shown.high + 1; ++exponent) {
    for (const int factor : {1, 2, 5}) {
      const double position = exponent + std::log10(factor);
      const bool wanted = between || (factor == 1 && exponent % stride == 0);
      if (wanted && position >= shown.low - 1e-9 && position <= shown.high + 1e-9) {
        const double value = factor * std::pow(10.0, exponent);
        const std::string times = factor == 1 ? "" : std::to_string(factor) + "×";
        ticks.marks.push_back(
            {value, plain ? format_number(value) : times + power_of_ten(exponent)});
      }
    }
  }
  return ticks;
}

}  // namespace

double axis_position(double value, bool log) {
  if (!std::isfinite(value) || (log && value <= 0)) {
    return std::nan("");
  }
  return log ? std::log10(std::clamp(value, 1 / kLargest, kLargest))
             : std::clamp(value, -kLargest, kLargest);
}

Range shown_range(const Axis& axis, Range data, double margin) {
  if (axis.limits) {
    data = {axis_position(axis.limits->low, axis.log), axis_position(axis.limits->high, axis.log)};
    margin = 0;
  }
  if (data.low > data.high) {
    return {};
  }
  const double size = axis.log ? 1 : std::max(std::abs(data.low), std::abs(data.high));
  double pad = margin * (data.high - data.low);
  if (data.high - data.low <= std::max(size * (axis.log ? 1e-11 : 1e-13), 1e-290)) {
    pad = size > 1e-280 ? size / 10 : 1;
  }
  return {data.low - pad, data.high + pad};
}

double Scale::operator()(double value) const {
  const double fraction = (axis_position(value, log) - shown.low) / (shown.high - shown.low);
  return pixels.low + (std::clamp(fraction, -1e10, 1e10) * (pixels.high - pixels.low));
}

Ticks make_ticks(const Axis& axis, Range shown, double most) {
  most = std::clamp(most, 2.0, 50.0);
  if (!axis.log) {
    return linear_ticks(shown, most, axis.integer);
  }
  if (shown.high - shown.low < 1) {
    return linear_ticks({std::pow(10.0, shown.low), std::pow(10.0, shown.high)}, 0.7 * most,
                        axis.integer);
  }
  return log_ticks(shown, most);
}

std::string axis_title(const Axis& axis, double offset) {
  std::string title = axis.label;
  if (offset != 0) {
    title += title.empty() ? "value" : "";
    title += (offset > 0 ? " − " : " + ") + format_number(std::abs(offset), 0);
  }
  return axis.unit.empty() ? title : title + " (" + axis.unit + ")";
}

}  // namespace support::plotting
