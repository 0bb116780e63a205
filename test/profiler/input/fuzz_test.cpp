// Damaged files and flags are read or refused, and never crash. --gtest_repeat tries more of them.
#include <fmt/ranges.h>

#include <typeinfo>

#include "formats/tuning_file.hpp"
#include "host/temporary_folder.hpp"
#include "problem/values.hpp"
#include "profiler/support.hpp"
#include "report/baseline.hpp"
#include "report/columns.hpp"
#include "sweep/sweep.hpp"
#include "testbed/environment.hpp"
#include "testbed/random/dice.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kDamagedInputs = 300;

template <class T>
const T& drawn_from(const std::vector<T>& choices) {
  static test::Dice dice(std::to_string(test::setting("TILEWRIGHT_TEST_SEED", 0)));
  return choices[dice.up_to(std::ssize(choices)) - 1];
}

// With a few of its words or marks replaced, dropped or joined by others.
std::string damaged(const std::string& text) {
  static const Fields kNumbers =
      split_at(" ",
               "0 1 -1 7 64 0.5 1e308 1e-320 nan 2147483647 4294967296 9007199254740992 "
               "9223372036854775807 9223372036854775808");
  static const Fields kSplinters =
      split_at("|",
               "||,|;|:|\"|\"\"|'|#|*|[|]|\\|{}|%s|.|-|+|e|i|x|\n|a\rb|a\tb|a b|\xEF\xBB\xBF|\xFF|"
               "\xE2\x82|b1|s4|e4m3|cf64|row|block|none|true|void");
  Fields words(1);
  for (const unsigned char c : text) {
    const std::string& last = words.back();
    const bool goes_on = last.empty() || (std::isalnum(c) != 0 && std::isalnum(last[0]) != 0);
    (goes_on ? words.back() : words.emplace_back()) += static_cast<char>(c);
  }
  for (int left = drawn_from<int>({1, 1, 2, 4}); left > 0; --left) {
    std::string& word = words[&drawn_from(words) - words.data()];
    const Fields& likely = as_real(word) ? kNumbers : kSplinters;
    const Fields others = {drawn_from(likely), drawn_from(likely), drawn_from(words), {'\0'}};
    word = drawn_from(Fields{"", "", word}) + drawn_from(others);
  }
  return fmt::format("{}", fmt::join(words, ""));
}

// Any other exception than the two that parsers throw fails the test. So does a test that never
// gets past the parser, or never troubles it.
void read_damaged(const Fields& samples, const std::string& start_of_refusals,
                  const std::function<void(const std::string&)>& read) {
  for (const std::string& sample : samples) read(sample);
  int refusals = 0;
  for (int i = 0; i < kDamagedInputs; ++i) {
    const std::string text = damaged(drawn_from(samples));
    SCOPED_TRACE(testing::PrintToString(text));
    try {
      read(text);
    } catch (const std::exception& error) {
      EXPECT_TRUE(typeid(error) == typeid(std::runtime_error) ||
                  typeid(error) == typeid(std::invalid_argument))
          << error.what();
      EXPECT_THAT(error.what(), testing::StartsWith(start_of_refusals));
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 0);
  EXPECT_LT(refusals, kDamagedInputs);
}

// All that is worked out from a problem before the GPU's memory is asked whether it fits.
void expect_describable(const Problem& problem) {
  EXPECT_GT(std::min({problem.m, problem.n, problem.k, problem.batches}), 0);
  EXPECT_GT(problem.footprint(), 0);
  EXPECT_EQ(problem.flops() > 0, problem.alpha != 0.0);
  EXPECT_GE(problem.plain().features(), problem.features());
  EXPECT_EQ(result_cells({1, problem, {}}, took("automatic", 1)).size(), result_columns().size());
  EXPECT_EQ(distinct_for_tuning({problem, problem}).size(), 1);
}

TEST(ProfilerFuzz, AWorkloadIsReadOrRefusedWithItsLine) {
  const Fields samples = {
      "label,m,n,k,type,layout,beta\n\"a, b\",6144,8,4096.0,cf32,cn,1-2i\nc,1,2,3,f16xbf16,tt,\n",
      "m;n;k;type;layout;order;lda;ldd;batches;batching\r\n8;16;32;s4;nt;row;64;24;3;pointers\r\n",
      "m,n,k,type,layout,gate,groups,a_scale,bias\n256,9,512,e4m3,tn,true,8:skewed,block:k,row\n"};
  read_damaged(samples, "w.csv:", [](const std::string& text) {
    for (const Problem& problem : problems_in(text)) expect_describable(problem);
  });
}

class ProfilerFuzzedFlags : public BuiltKernelsTest {
 protected:
  Kernels built_ = {built_like("sm??_simt_f32_f32_f32_nn_*[0-9]"),
                    built_like("sm90_wgmma_bf16_f32_bf16_tn_128x256x64*")};
};

TEST_F(ProfilerFuzzedFlags, AreReadOrRefused) {
  const Fields samples = {
      "--m=8:64:16,100 --n=3 --k=5 --alpha=1,-2.5e3 --beta=0 --batch_count=1:2",
      "--A=bf16:row --B=*:column --C=void --D=bf16 --cta_n=64:256:64 --kernels=sm90_*,*x[16]?*",
      "--random=3 --seed=7 --A=e4m3 --gate --groups=2,3:skewed --a_scale=row:f16 --bias=row",
      "--tags=a:b --split_k_slices=0:4 --cluster_m=2 --epsilon=0.5 --sustain=2 --rounds=3"};
  read_damaged(samples, "", [&](const std::string& text) {
    const Options options = options_of(split_at(" ", text));
    const Kernels chosen = filter_kernels(built_, options.kernels);
    expect_describable(drawn_from(gather_problems(chosen, options)));
  });
}

TEST(ProfilerFuzz, AScalarThatIsReadIsWrittenAsItself) {
  read_damaged({"1-2i", "-0.5e-3+7j", "4i", "12"}, "beta is ", [](const std::string& text) {
    const Scalar scalar = parse_scalar("beta", text);
    EXPECT_EQ(parse_scalar("its name", scalar_name(scalar)), scalar);
  });
}

TEST(ProfilerFuzz, ListsAndDistributionsAreReadWithinTheirLimits) {
  read_damaged({"1,64:512:64", "5:9"}, "", [](const std::string& text) {
    const std::vector<int64_t> numbers = parse_integers("--m", text, 1);
    EXPECT_LE(numbers.size(), kMostProblems);
    EXPECT_GE(std::ranges::min(numbers), 1);
  });
  const Fields distributions = {"uniform,min:-4,max:4,scale:2", "gaussian,mean:1,stddev:2",
                                "sequential,start:0,delta:1,scale:-1"};
  read_damaged(distributions, "", [](const std::string& text) {
    const util::Distribution read = parse_distribution("--dist", text);
    EXPECT_TRUE(std::isfinite(read.shift) && std::isfinite(read.scale)) << distribution_name(read);
  });
}

TEST(ProfilerFuzz, ACellThatIsWrittenIsReadAsItself) {
  for (int i = 0; i < kDamagedInputs; ++i) {
    const std::string cell = "<" + damaged("a \"b\", c; d") + ">";
    if (cell.find_first_of("\r\n") != std::string::npos) continue;  // No label or tag has them.
    EXPECT_EQ(records_of("x,y\n" + csv_line({cell, "1"})).at(0).at("x"), cell);
  }
}

TEST(ProfilerFuzz, FiltersAndBaselinesAreReadOrRefusedByName) {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("mine");
  read_damaged({"# Mine\r\nsm50_*, *_[26]5? # Why\n"}, path, [&](const std::string& text) {
    folder.write("mine", text);
    KernelFilter filter;
    filter.wanted = patterns_of_file(path);
    EXPECT_FALSE(filter_kernels(kMadeUpKernels, filter).empty());
  });
  const std::string results =
      "Operation,m,n,k,A,B,D,alpha,groups,Runtime\nx,1,2,3,f16:row,f16:row,f16:row,'-1+2i,8,0.5\n";
  read_damaged({results}, path, [&](const std::string& text) {
    folder.write("mine", text);
    EXPECT_THAT(Baseline(path, /*margin_percent=*/5).summary(), testing::HasSubstr("1 only in"));
  });
}

}  // namespace
}  // namespace tilewright::profiler
