/// @file
/// Numbers and missing values as spreadsheets write them.
#pragma once

#include <optional>
#include <string_view>

namespace support {

/// What a text means under each decimal mark. `1.5` has only the first reading, `1,5` only the
/// second, `15` two equal ones, and `1,234` two that differ. A reading is always finite.
struct NumberReadings {
  std::optional<double> with_point{};
  std::optional<double> with_comma{};

  [[nodiscard]] bool any() const { return with_point || with_comma; }
};

/// Reads trimmed text, which may have a sign (Unicode minus too), accounting brackets, a currency
/// symbol, thousands separators and an exponent.
NumberReadings read_number(std::string_view text);

/// Whether trimmed text stands for no value: empty, `NA`, `N/A`, `NaN`, `#N/A`, `null`, a dash...
bool is_missing_value(std::string_view text);

}  // namespace support
