// The headers that most tests spend their compile time on. Each test still includes what it uses.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <cmath>
#include <complex>
#include <filesystem>
#include <fstream>
#include <future>
#include <random>
