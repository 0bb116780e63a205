"""Draws the charts of the docs. Needs matplotlib.

    python3 docs/plot_performance.py REPORT...         draws performance.svg
    python3 docs/plot_performance.py --breadth CSV...  draws breadth.svg

Each REPORT is what the profiler printed for one workload, and is named after it. Each CSV is its
--output for a workload like breadth.csv.
"""

import argparse
import csv
import re
import statistics
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.colors import LogNorm

RATIO = re.compile(r" (\d+\.\d{3})  \w+ +sm\d+_")
TICKS = (0.7, 1, 1.5, 2, 3, 5, 7)
ALL = "all"


def save(name: str) -> None:
    plt.savefig(Path(__file__).with_name(name), metadata={"Date": None})


def draw_workloads(reports: list[Path]) -> None:
    _, axes = plt.subplots(figsize=(8, 3.8), layout="constrained")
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
    axes.set_xlabel("cuBLAS's time divided by ours, on an H100: each row, and the geometric mean")
    save("performance.svg")


def means_by_class_and_type(results: list[Path]) -> dict[tuple[str, str], float]:
    ratios = defaultdict(list)
    for result in results:
        with result.open(newline="") as file:
            for row in csv.DictReader(file):
                if not row.get("Ratio"):
                    continue
                for label in (row["Label"], ALL):
                    for type_name in (row["A"].split(":")[0], ALL):
                        ratios[label, type_name].append(float(row["Ratio"]))
    if not ratios:
        raise SystemExit("no row has a Ratio: give the --output of a run beside cuBLAS")
    return {key: statistics.geometric_mean(values) for key, values in ratios.items()}


def draw_breadth(results: list[Path]) -> None:
    means = means_by_class_and_type(results)
    labels, types = (
        sorted(dict.fromkeys(names), key=lambda name: name == ALL)
        for names in zip(*means, strict=True)
    )
    _, axes = plt.subplots(figsize=(8, 4.6), layout="constrained")
    grid = [[means.get((label, name), 1) for name in types] for label in labels]
    # No colour is so dark that it hides its figure.
    shades = [[min(max(mean, 1 / 3), 3) for mean in line] for line in grid]
    axes.pcolormesh(shades, cmap="RdBu", norm=LogNorm(1 / 8, 8), edgecolors="white")
    for (label, name), mean in means.items():
        x, y = types.index(name) + 0.5, labels.index(label) + 0.5
        weight = "bold" if ALL in (label, name) else "normal"
        axes.text(x, y, f"{mean:.2f}", ha="center", va="center", weight=weight)
    axes.set_xticks([index + 0.5 for index in range(len(types))], types)
    axes.set_yticks([index + 0.5 for index in range(len(labels))], labels)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.set_xlabel("cuBLAS's time divided by ours: geometric means")
    save("breadth.svg")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--breadth", action="store_true")
    parser.add_argument("files", nargs="+", type=Path)
    given = parser.parse_args()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10})
    (draw_breadth if given.breadth else draw_workloads)(given.files)
