// The ratio to the peer over all rows, by class and by type.
"use strict";

const SLOW_RATIO = 0.9;

function ratioCells(name, results) {
  const worst = results.reduce((one, other) => (other.ratio < one.ratio ? other : one));
  const logSum = results.reduce((sum, result) => sum + Math.log(result.ratio), 0);
  const slow = results.filter((result) => result.ratio < SLOW_RATIO).length;
  return [
    name,
    formatNumber(results.length),
    Math.exp(logSum / results.length).toFixed(3),
    `${((100 * slow) / results.length).toFixed(1)}%`,
    worst.ratio.toFixed(3),
    worst.problem,
  ];
}

// A sweep has many plans for a problem, of which the fastest counts.
function showRatios(results) {
  const rated = fastestOfEachProvider(results.filter((result) => result.ratio > 0));
  byId("ratios-section").hidden = rated.length === 0;
  byId("ratios").replaceChildren();
  if (rated.length === 0) return;
  const linesBy = (kind, keyOf) => {
    const groups = [...groupBy(rated.filter(keyOf), keyOf)];
    return groups.length > 1 ? groups.map(([key, group]) => ratioCells(`${kind} ${key}`, group)) : [];
  };
  const lines = [
    ["", "Rows", "Geometric mean", `Under ${SLOW_RATIO.toFixed(2)}`, "Worst", "Worst row"],
    ratioCells("All", rated),
    ...linesBy("Class", (result) => result.cell("Label")),
    ...linesBy("Type", (result) => result.type),
  ];
  for (const cells of lines) {
    const row = byId("ratios").appendChild(document.createElement("tr"));
    cells.forEach((text, index) => {
      const cell = row.insertCell();
      cell.textContent = text;
      cell.classList.toggle("number", index > 0 && index < cells.length - 1);
    });
  }
}
