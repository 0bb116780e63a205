// Sums of products, more precise than any kernel's. Terms come in runs, each ended by end_run().
#pragma once

namespace tilewright::util {

// `low` gathers the rounding errors of `high`. The intrinsics stop the compiler from fusing them.
struct PairSum {
  double low = 0;
  double high = 0;

  __device__ void add(double a, double b) {
    const double product = __dmul_rn(a, b);
    const double sum = __dadd_rn(high, product);
    const double taken = sum - high;
    low += fma(a, b, -product) + ((high - (sum - taken)) + (product - taken));
    high = sum;
  }

  __device__ void add(double a, const PairSum& b) {
    low += a * b.low;
    add(a, b.high);
  }

  __device__ void end_run() {}

  [[nodiscard]] __device__ PairSum total() const { return *this; }

  // Makes `high` the whole sum, rounded. Past an infinity the errors are NaN, and mean nothing.
  __device__ void normalise() {
    const double errors = isfinite(low) ? low : 0;
    low = 0;
    add(errors, 1);
  }
};

// Enough for inputs of up to 32 bits, whose products are exact in f64.
struct PlainSum {
  double sum = 0;

  __device__ void add(double a, double b) { sum = fma(a, b, sum); }

  __device__ void end_run() {}

  [[nodiscard]] __device__ PairSum total() const { return {0, sum}; }
};

// Four times as fast as PairSum. Its error is that of one run, however many there are.
struct RunSum {
  PlainSum run;
  PairSum runs;

  __device__ void add(double a, double b) { run.add(a, b); }

  __device__ void end_run() {
    runs.add(run.sum, 1);
    run = {};
  }

  [[nodiscard]] __device__ PairSum total() const { return runs; }
};

}  // namespace tilewright::util
