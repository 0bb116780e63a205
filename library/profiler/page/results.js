// The rows of the profiler's table, and the choice among them.
"use strict";

// The CSV's GB is CUTLASS's, of 2^30 bytes. The page's is 10^9, like the GPU's peak beside it.
const inDecimalGigabytes = (cell) => cell && ((cell * 2 ** 30) / 1e9).toPrecision(6);

class Result {
  constructor(columns, cells) {
    const bandwidth = columns.lastIndexOf("GB/s");
    this.columns = columns;
    this.cells = cells.map((cell, index) => (index === bandwidth ? inDecimalGigabytes(cell) : cell));
    this.gflops = Number(this.cell("GFLOPs"));
    this.flops = Number(this.cell("Flops"));
    this.ratio = Number(this.cell("Ratio"));
    this.intensity = this.flops / Number(this.cell("Bytes"));
    this.isWrong = ["incorrect", "failed"].includes(this.cell("Disposition"));
    // A logarithmic axis has no place for an empty product.
    this.isPlotted = [this.gflops, this.flops, this.intensity].every((x) => x > 0 && x < Infinity);
    this.text = this.cells.join("\n").toLowerCase();
  }

  // Tags come first, and may have any name.
  cell(name) {
    return this.cells[this.columns.lastIndexOf(name)] ?? "";
  }

  get problem() {
    const sizes = ["m", "n", "k"].map((name) => this.cell(name));
    return `${this.cell("Label")} ${sizes.join(" x ")} ${this.type}`.trim();
  }

  get type() {
    const [a, b] = ["A", "B"].map((operand) => this.cell(operand).split(":")[0]);
    const sums = this.cell("accum") === "f16" ? "with f16 sums" : this.cell("arithmetic");
    return `${b && b !== a ? `${a}x${b}` : a} ${sums}`.trim();
  }
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function holdingEveryWord(results, text) {
  const words = text.toLowerCase().split(/\s+/);
  return results.filter((result) => words.every((word) => result.text.includes(word)));
}

function fastestOfEachProvider(results) {
  const right = results.filter((result) => result.isPlotted && !result.isWrong);
  const rivals = groupBy(right, (result) => `${result.cell("Problem")} ${result.cell("Provider")}`);
  const faster = (one, other) => (other.gflops > one.gflops ? other : one);
  return [...rivals.values()].map((group) => group.reduce(faster));
}

function formatNumber(value) {
  const digits = value < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", digits);
}
