#include "tilewright/util/npy.hpp"

#include <bit>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <vector>

#include "util/matrix/checks.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {
namespace {

static_assert(std::endian::native == std::endian::little);

// The narrowest of NumPy's types that holds the matrix's.
tw_type saved_type(const HostMatrix& matrix) {
  const tw_type type = matrix.type;
  if (has_imag(matrix)) return part_of(type) == TW_F32 ? TW_CF32 : TW_CF64;
  if (elements_per_byte(type) > 1) return range_of(type).least < 0 ? TW_S8 : TW_U8;
  return is_integer(type) || type == TW_F16 || type == TW_F64 ? type : TW_F32;
}

std::string descriptor(const Layout& line) {
  const char* integer = range_of(line.type).least < 0 ? "i" : "u";
  const char* kind = is_integer(line.type) ? integer : is_complex(line.type) ? "c" : "f";
  const int64_t bytes = line.element_bytes();
  return (bytes == 1 ? "|" : "<") + (kind + std::to_string(bytes));
}

// That of version 1.0 of the format, for an array in C's order.
std::string header(const HostMatrix& matrix, const Layout& line) {
  constexpr std::string_view kMagic{"\x93NUMPY\1\0", 8};
  constexpr size_t kAlignment = 64;
  constexpr size_t kLengthBytes = 2;
  std::string text = "{'descr': '" + descriptor(line) + "', 'fortran_order': False, 'shape': (" +
                     (matrix.batches == 1 ? "" : std::to_string(matrix.batches) + ", ") +
                     std::to_string(matrix.rows) + ", " + std::to_string(matrix.columns) + ")}";
  text.append(kAlignment - 1 - (kMagic.size() + kLengthBytes + text.size()) % kAlignment, ' ');
  text += '\n';
  return std::string(kMagic) + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

}  // namespace

void save_npy(const std::string& path, const HostMatrix& matrix) {
  require_all_values(matrix);
  const Layout line{saved_type(matrix), 1, matrix.columns};
  std::vector<char> bytes(line.bytes());

  std::ofstream file(path, std::ios::binary);
  file << header(matrix, line);
  for (int64_t batch = 0; batch < matrix.batches; ++batch) {
    for (int64_t row = 0; row < matrix.rows && file; ++row) {
      for (int64_t column = 0; column < matrix.columns; ++column) {
        const auto [real, imag] = value_at(matrix, packed_index(matrix, {row, column, batch}));
        store({bytes.data(), line}, {0, column, 0},
              {round_to(matrix.type, real), round_to(matrix.type, imag)});
      }
      file.write(bytes.data(), std::ssize(bytes));
    }
  }
  file.close();
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(TW_INVALID_ARGUMENT, "cannot write \"" + path + "\": " + cause);
  }
}

}  // namespace tilewright::util
