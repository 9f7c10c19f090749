/// @file
/// How both programs parse their command line, report a failure and choose their exit status.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <new>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "support/common.hpp"
#include "support/read/names.hpp"
#include "support/write/format.hpp"

namespace support {

/// An option that may be repeated, and calls `take` with each value just as it was typed. The
/// parser's own lists would take `[S]` for a list that holds `S`.
inline CLI::Option* add_repeated(CLI::App& command, const std::string& flag,
                                 const std::function<void(const std::string&)>& take,
                                 const std::string& help) {
  return command.add_option_function<std::string>(flag, take, help)->trigger_on_parse();
}

/// The parser would read `010` as octal, and let `-1` wrap around.
template <std::integral Whole>
Whole read_whole(const std::string& flag, const std::string& text) {
  Whole value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || text.starts_with('-')) {
    reject(flag, " is ", in_quotes(text), "; it must be a whole number from 0 to 2^",
           std::numeric_limits<Whole>::digits, " - 1");
  }
  return value;
}

/// An option whose texts or whole numbers are separated by commas. They replace any default.
template <class Value>
CLI::Option* add_list(CLI::App& command, const std::string& flag, std::vector<Value>& values,
                      const std::string& help) {
  const auto take = [flag, &values, given = std::make_shared<bool>()](const std::string& text) {
    values.resize(std::exchange(*given, true) ? values.size() : 0);
    std::istringstream parts(text);
    for (std::string part; std::getline(parts, part, ',') || values.empty();) {
      if constexpr (std::integral<Value>) {
        values.push_back(read_whole<Value>(flag, part));
      } else if (!part.empty() || text.empty()) {
        values.push_back(part);
      } else if (!parts) {
        reject(flag, " is ", in_quotes(text), "; it must name something");
      }
    }
  };
  return add_repeated(command, flag, take, help);
}

/// Parses the arguments, which runs the callback of their command. With none it shows the help.
/// Returns the exit status.
inline int run_command(CLI::App& app, const std::vector<std::string>& arguments,
                       std::ostream& results, std::ostream& messages) {
  if (arguments.empty()) {
    messages << app.help();
    return 2;
  }
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request, results, messages);
  } catch (const CLI::ParseError& error) {
    reject(error.what(), "; see --help");
  }
  if (!results.flush()) {
    throw mfed::Error("cannot write the results to standard output");
  }
  return 0;
}

/// Returns what `body` does. If that throws, prints why, and returns 2 for bad input or else 1.
inline int exit_status(const char* name, std::ostream& messages, const std::function<int()>& body) {
  try {
    return body();
  } catch (const std::exception& error) {
    const bool exhausted = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    messages << name << ": " << (exhausted ? "out of memory" : printable(error.what())) << '\n';
    return dynamic_cast<const mfed::InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace support
