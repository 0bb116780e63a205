"""Draws performance.svg: python3 docs/plot_performance.py REPORT...

Each REPORT is what the profiler printed for one workload, and is named after it. Needs matplotlib.
"""

import re
import statistics
import sys
from pathlib import Path

import matplotlib.pyplot as plt

RATIO = re.compile(r" (\d+\.\d{3})  \w+ +sm\d+_")
TICKS = (0.7, 1, 1.5, 2, 3, 5, 7)


def main(reports: list[Path]) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10})
    figure, axes = plt.subplots(figsize=(8, 3.8), layout="constrained")
    for line, report in enumerate(reports):
        ratios = [float(ratio) for ratio in RATIO.findall(report.read_text())]
        spread = [line + 0.5 * (index / len(ratios) - 0.5) for index in range(len(ratios))]
        mean = statistics.geometric_mean(ratios)
        axes.plot(ratios, spread, ".", color="tab:blue", alpha=0.5, markeredgewidth=0)
        axes.plot([mean, mean], [line - 0.38, line + 0.38], color="tab:red", linewidth=2)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set_yticks(range(len(reports)), [report.stem for report in reports])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("cuBLASLt's time divided by ours, on an H100: each row, and the geometric mean")
    figure.savefig(Path(__file__).with_name("performance.svg"), metadata={"Date": None})


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
