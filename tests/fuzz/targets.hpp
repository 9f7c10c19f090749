/// @file
/// The fuzz targets, and what they share. A target may throw mfed::InputError and nothing else.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

void tables(std::string_view input);
void matrix_market(std::string_view input);
void npy(std::string_view input);
void idx(std::string_view input);
void pictures(std::string_view input);
void studies(std::string_view input);
void saved_models(std::string_view input);

/// Ends the process, so that libFuzzer keeps the input, unless `property` holds.
void require(bool holds, std::string_view property);

/// A temporary folder of this process's own.
const std::filesystem::path& folder();

/// Writes a file in `folder()`, and returns its path.
std::filesystem::path file_holding(const std::string& name, std::string_view bytes);

/// Cuts an input into `count` files at its form feeds. Those that it lacks are empty.
std::vector<std::string_view> split_files(std::string_view input, std::size_t count);

}  // namespace fuzz
