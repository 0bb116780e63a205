// Reads the data that the profiler appends to the page, and shows it.
"use strict";

function summaryOf(results) {
  const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
  const problems = groupBy(results, (result) => result.cell("Problem")).size;
  const outcomes = [...groupBy(results, (result) => result.cell("Disposition"))].map(
    ([disposition, group]) => `${formatNumber(group.length)} ${disposition.replaceAll("_", " ")}`,
  );
  const counts = `${counted(results.length, "row")} for ${counted(problems, "problem")}`;
  return results.length ? `${counts}: ${outcomes.join(", ")}` : "None";
}

addEventListener("DOMContentLoaded", () => {
  const data = JSON.parse(byId("data").textContent);
  const results = data.rows.map((cells) => new Result(data.columns, cells));
  const bandwidth = data.peakBandwidth ? `, ${formatNumber(data.peakBandwidth)} GB/s at most` : "";
  byId("gpu").textContent = data.gpu + bandwidth;
  byId("command").textContent = data.command;
  byId("summary").textContent = summaryOf(results);
  byId("summary").classList.toggle("wrong", results.some((result) => result.isWrong));

  const table = new Table(data.columns, data.epilogueColumns, results);
  const charts = new Charts(results, data.peakBandwidth, data.peakSpeeds);
  const show = () => {
    const matching = holdingEveryWord(results, byId("filter").value);
    const chosen = byId("fastest").checked ? fastestOfEachProvider(matching) : matching;
    showRatios(chosen);
    table.show(chosen);
    charts.show(chosen);
  };
  byId("filter").oninput = byId("fastest").onchange = show;
  show();
});
