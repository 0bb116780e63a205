// What the utilities do with a matrix on the host: elements, norms, printing and files.

#include <cmath>
#include <iomanip>
#include <sstream>

#include "host/temporary_folder.hpp"
#include "host/throws.hpp"
#include "tilewright/util/norms.hpp"
#include "tilewright/util/npy.hpp"
#include "tilewright/util/print.hpp"

namespace tilewright::test {
namespace {

using namespace std::string_literals;
using testing::FieldsAre;
using testing::IsNan;
using util::HostMatrix;

constexpr size_t kHeaderBytes = 128;

std::string saved(const HostMatrix& matrix) {
  const TemporaryFolder folder;
  util::save_npy(folder.path("matrix.npy"), matrix);
  return folder.read("matrix.npy");
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST(HostMatrix, AnElementOutsideIsRefused) {
  HostMatrix matrix{2, 3, 1, {1, 2, 3, 4, 5, 6}};
  matrix.at(1, 1) += 10;
  EXPECT_EQ(matrix.values[3], 14);
  EXPECT_THAT([&] { return matrix.at(2, 0); },
              throws(TW_INVALID_ARGUMENT, "no row 2, column 0, batch 0 in 2 x 3"));
  EXPECT_THAT([&] { return matrix.at(-1, 1); }, throws(TW_INVALID_ARGUMENT, "no row -1"));
}

TEST(HostMatrix, TooFewValuesAreRefused) {
  const HostMatrix matrix{2, 3, 2, {1}};
  const auto refused = throws(TW_INVALID_ARGUMENT, "2 batches of 2 x 3 holds 1 values");
  EXPECT_THAT([&] { return matrix.at(0, 0); }, refused);
  EXPECT_THAT([&] { return util::norms(matrix); }, refused);
  EXPECT_THAT([&] { return saved(matrix); }, refused);
  EXPECT_THAT([&] { std::ostringstream() << matrix; }, refused);
}

TEST(HostMatrix, AnImaginaryPartMakesItComplex) {
  HostMatrix matrix{1, 2, 1, {1, 2}};
  EXPECT_EQ(matrix.imag_at(0, 1), 0);
  matrix.set(0, 1, 0, 3, -4);
  EXPECT_EQ(matrix.imag_at(0, 1), -4);
  EXPECT_THAT(util::norms(matrix), FieldsAre(6, testing::DoubleEq(std::sqrt(26)), 5));
  EXPECT_EQ(util::norms_of_difference({1, 2, 1, {1, 3}}, matrix).largest, 4);
  EXPECT_EQ((std::ostringstream() << matrix).str(), "1+0i  3-4i\n");
  matrix.imag.pop_back();
  EXPECT_THAT([&] { return matrix.at(0, 0); }, throws(TW_INVALID_ARGUMENT, "imaginary part"));
}

TEST(Types, AgreeWithTheLibraryAndWithTheirOwnRounding) {
  for (int number = TW_F64; tw_type_name(static_cast<tw_type>(number)); ++number) {
    const auto type = static_cast<tw_type>(number);
    SCOPED_TRACE(tw_type_name(type));
    const auto [least, most] = util::range_of(type);
    const auto [roundoff, tiny] = util::precision_of(type);
    EXPECT_EQ(util::bits_of(type), tw_type_bits(type));
    for (const double held : {least, most, tiny, 1 + 2 * roundoff}) {
      EXPECT_EQ(util::rounded(type, held), held);
    }
    if (type == TW_TF32) continue;  // It is stored with more bits than it is multiplied with.
    EXPECT_EQ(util::rounded(type, 1 + roundoff), 1);
    EXPECT_EQ(util::rounded(type, tiny / 2), 0);
    EXPECT_EQ(util::rounded(type, 2 * most),
              tw_type_describe(type)->has_infinity != 0 ? INFINITY : most);
  }
}

TEST(Types, IntegersRoundToEven) {
  EXPECT_EQ(util::rounded(TW_S4, -2.5), -2);
  EXPECT_EQ(util::rounded(TW_U8, 3.5), 4);
  EXPECT_EQ(util::rounded(TW_U4, -1), 0);
  EXPECT_EQ(util::rounded(TW_S32, NAN), 0);
}

TEST(Norms, SpanTheBatchesAndDoNotOverflow) {
  EXPECT_THAT(util::norms({1, 2, 2, {3, -4, 0, -12}}), FieldsAre(19, 13, 12));
  EXPECT_THAT(util::norms({1, 2, 1, {0x3p900, 0x4p900}}), FieldsAre(0x7p900, 0x5p900, 0x4p900));
  EXPECT_THAT(util::norms({}), FieldsAre(0, 0, 0));
}

TEST(Norms, KeepANan) {
  EXPECT_THAT(util::norms({1, 3, 1, {1, NAN, 2}}), FieldsAre(IsNan(), IsNan(), IsNan()));
}

TEST(Norms, OfADifferenceNeedOneShape) {
  const HostMatrix one{1, 2, 1, {4, 1}};
  EXPECT_THAT(util::norms_of_difference(one, {1, 2, 1, {1, 5}}), FieldsAre(7, 5, 4));
  EXPECT_THAT([&] { return util::norms_of_difference(one, {2, 1, 1, {1, 5}}); },
              throws(TW_INVALID_ARGUMENT, "1 x 2 and 2 x 1"));
}

TEST(Print, AlignsColumnsAndPartsBatches) {
  std::ostringstream out;
  out << HostMatrix{2, 2, 2, {1, -20, 3, 4, 5, 6, NAN, 8}};
  EXPECT_EQ(out.str(), "  1    3\n-20    4\n\n  5  nan\n  6    8\n");
}

TEST(Print, FollowsTheStreamsFormat) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(2) << std::setw(6) << HostMatrix{1, 2, 1, {1 / 3.0, 2}};
  EXPECT_EQ(out.str(), "  0.33    2.00\n");
}

TEST(Print, WritesIntegersInFull) {
  EXPECT_EQ((std::ostringstream() << HostMatrix{1, 1, 1, {-123456789}, TW_S32}).str(),
            "-123456789\n");
}

TEST(Npy, HoldsRowsOneAfterAnother) {
  std::string header =
      "\x93NUMPY\1\0\x76\0{'descr': '<f8', 'fortran_order': False, 'shape': (2, 2, 3)}"s;
  header.resize(kHeaderBytes - 1, ' ');
  EXPECT_EQ(saved({2, 3, 2, {1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12}}),
            header + '\n' + bytes_of<double>({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
}

TEST(Npy, KeepsTheTypeOrWidensIt) {
  const auto expect = [](tw_type type, const std::string& descriptor, const std::string& data) {
    const std::string file = saved({1, 2, 1, {-2, 257}, type});
    EXPECT_THAT(file,
                testing::HasSubstr(descriptor + "', 'fortran_order': False, 'shape': (1, 2)"));
    EXPECT_EQ(file.substr(kHeaderBytes), data);
  };
  expect(TW_F32, "<f4", bytes_of<float>({-2, 257}));
  expect(TW_BF16, "<f4", bytes_of<float>({-2, 256}));
  expect(TW_F16, "<f2", bytes_of<uint16_t>({0xc000, 0x5c04}));
  expect(TW_E4M3, "<f4", bytes_of<float>({-2, 256}));
  expect(TW_S32, "<i4", bytes_of<int32_t>({-2, 257}));
  expect(TW_S4, "|i1", bytes_of<int8_t>({-2, 7}));
  expect(TW_B1, "|u1", bytes_of<uint8_t>({0, 1}));
  expect(TW_CF32, "<c8", bytes_of<float>({-2, 0, 257, 0}));
}

TEST(Npy, AFailedWriteNamesTheFileAndTheCause) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { util::save_npy(folder.path("absent/a.npy"), {}); },
              throws(TW_INVALID_ARGUMENT, "absent/a.npy\": No such file"));
  EXPECT_THAT([] { util::save_npy("/dev/full", {}); }, throws(TW_INVALID_ARGUMENT, "No space"));
}

}  // namespace
}  // namespace tilewright::test
