#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "cli/profile.hpp"

int main(int argc, char** argv) {
  const tilewright::profiler::Console console = {std::cout, std::cerr, isatty(STDOUT_FILENO) == 1,
                                                 isatty(STDERR_FILENO) == 1};
  return profile({argv + 1, argv + argc}, console) ? EXIT_SUCCESS : EXIT_FAILURE;
}
