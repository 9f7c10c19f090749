/// @file
/// The program `mfed`.
#include <algorithm>
#include <iostream>

#include "mfed/program.hpp"

int main(int argc, char** argv) {
  return cli::run({argv + std::min(argc, 1), argv + argc}, std::cout, std::cerr);
}
