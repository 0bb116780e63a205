// What the profiler's tests share: runs from arguments, and made-up results.
#pragma once

#include <fnmatch.h>
#include <gmock/gmock.h>

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "cli/profile.hpp"
#include "formats/csv.hpp"
#include "formats/text.hpp"
#include "measure/cublaslt.hpp"
#include "measure/result.hpp"
#include "problem/workload.hpp"

namespace tilewright::profiler {

using Arguments = std::vector<std::string>;

inline Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Options options_of(const Arguments& arguments) {
  std::ostringstream out;
  return parse_options(arguments, out).value();  // NOLINT(bugprone-unchecked-optional-access)
}

inline auto throws_saying(const std::string& part) {
  return testing::ThrowsMessage<std::exception>(testing::HasSubstr(part));
}

struct Transcript {
  bool succeeded;
  std::string out;
  std::string err;
};

inline Transcript run_profiler(const Arguments& arguments, bool on_a_terminal = false) {
  std::ostringstream out;
  std::ostringstream err;
  const bool succeeded = profile(arguments, {out, err, on_a_terminal, on_a_terminal});
  return {succeeded, out.str(), err.str()};
}

using Record = std::map<std::string, std::string>;

inline std::vector<Record> records_of(const std::string& csv) {
  Fields header;
  std::vector<Record> records;
  const auto take_row = [&](const Fields& cells) {
    Record& record = records.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) record[header[i]] = cells[i];
  };
  read_csv(csv, "csv", [&](const Fields& fields) { header = fields; }, take_row);
  return records;
}

inline std::vector<Problem> problems_in(const std::string& workload) {
  return parse_workload(workload, "w.csv");
}

// A row of a workload, whose cells are these unless they are given: "bias=row m=8".
inline Problem problem_with(const std::string& cells) {
  Record row = {{"m", "256"}, {"n", "12"}, {"k", "640"}, {"type", "e4m3"}, {"layout", "tn"}};
  for (const std::string& cell : split_at(" ", cells)) {
    if (!cell.empty()) row[split_at("=", cell).at(0)] = split_at("=", cell).at(1);
  }
  Fields header;
  Fields values;
  for (const auto& [column, value] : row) {
    header.push_back(column);
    values.push_back(value);
  }
  return problems_in(csv_line(header) + csv_line(values)).at(0);
}

// 2 GFLOP and 7 MB.
inline Problem problem_labelled(const std::string& label) {
  return {label, 1000, 2000, 500, TW_F16, TW_F16, TW_F16, TW_OP_T, TW_OP_N};
}

inline Measurement peer_took(double milliseconds) { return {kPeerName, kPeerName, milliseconds}; }

inline Measurement took(const std::string& name, double milliseconds) {
  return {.series = name, .name = name, .milliseconds = milliseconds, .plan = Plan()};
}

inline Measurement with_fault(Measurement side, Disposition disposition, const std::string& fault) {
  side.disposition = disposition;
  side.fault = fault;
  return side;
}

inline Measurement refused(const std::string& name, const std::string& reason) {
  return with_fault(took(name, 0), Disposition::kNotSupported, reason);
}

// The library says only of its own kernels what they serve. test/smoke.kernels has all that these
// tests ask for, and other builds skip those whose kernels they lack.
class BuiltKernelsTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!missing_.empty()) GTEST_SKIP() << "no kernel that was built is named like " << missing_;
  }

  const tw_kernel* built_like(const char* pattern) {
    for (const tw_kernel* kernel : kernels()) {
      if (fnmatch(pattern, kernel->name, 0) == 0) return kernel;
    }
    missing_ = pattern;
    return nullptr;
  }

 private:
  std::string missing_;
};

inline tw_kernel made_up_kernel(const char* name, tw_math math, tw_type type, tw_op op_a,
                                int32_t tile_n) {
  tw_kernel kernel{};
  kernel.name = name;
  kernel.target = 90;
  kernel.math = math;
  kernel.a_type = kernel.b_type = type;
  kernel.accumulator = tw_type_describe(type)->accumulator;
  kernel.d_type = tw_type_describe(type)->output;
  kernel.op_a = op_a;
  kernel.tile = {128, tile_n, 64};
  kernel.cluster = {2, 1, 1};
  kernel.warps = {8, 1, 1};
  kernel.instruction = {64, tile_n, 16};
  kernel.stages = 4;
  return kernel;
}

inline const tw_kernel kSimt =
    made_up_kernel("sm50_simt_f32_nn", TW_MATH_SIMT, TW_F32, TW_OP_N, 32);
inline const tw_kernel kNarrow =
    made_up_kernel("sm90_wgmma_bf16_tn_64", TW_MATH_WGMMA, TW_BF16, TW_OP_T, 64);
inline const tw_kernel kWide =
    made_up_kernel("sm90_wgmma_bf16_tn_256", TW_MATH_WGMMA, TW_BF16, TW_OP_T, 256);
inline const Kernels kMadeUpKernels = {&kSimt, &kNarrow, &kWide};

// It leaves its cluster to the plan.
inline const tw_kernel kFlexible = [] {
  tw_kernel kernel = made_up_kernel("sm90_wgmma_bf16_tn_128", TW_MATH_WGMMA, TW_BF16, TW_OP_T, 128);
  kernel.cluster = {1, 1, 1};
  kernel.most_cluster = {8, 4, 1};
  return kernel;
}();

inline Plan in_clusters_of(int32_t m, int32_t n, const tw_kernel& kernel = kFlexible) {
  Plan plan(&kernel);
  plan.cluster = {m, n, 1};
  return plan;
}

}  // namespace tilewright::profiler
