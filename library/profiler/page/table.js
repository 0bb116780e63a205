// The sortable table. Cells are only ever set as text, because labels and tags are the user's.
"use strict";

// The columns of the epilogue arguments stand between these two lists.
const PROBLEM_COLUMNS = ["Problem", "Label", "m", "n", "k", "A"];
const RESULT_COLUMNS = [
  "Provider", "Runtime", "GFLOPs", "GB/s", "Ratio", "Error", "Overhead", "Disposition",
  "Algorithm", "Operation",
];
// Shown after those if they tell rows apart, as in a sweep over them.
const SWEPT_COLUMNS = [
  "B", "D", "accum", "arithmetic", "conjugate", "alpha", "beta", "batch_count", "batching",
  "tile_width", "cluster_m", "cluster_n",
  "split_k_mode", "split_k_slices", "raster_order", "swizzle_size",
];
const EMPTY_BY_DEFAULT = ["arithmetic", "conjugate", "batching"];
const FIGURES = ["Flops/Byte", "Runtime", "GB/s", "GFLOPs"];
const TITLES = new Map([["Runtime", "Runtime (ms)"], ["Overhead", "Overhead (%)"]]);
const PAGE_ROWS = 200; // A browser takes seconds to lay out thousands.
const COLLATOR = new Intl.Collator("en", { numeric: true });

const byId = (id) => document.getElementById(id);

class Table {
  constructor(names, epilogueColumns, results) {
    this.columns = names.map((name, index) => ({
      index,
      title: TITLES.get(name) ?? name,
      isTag: index < names.lastIndexOf("Problem"),
      isFigure: FIGURES.includes(name) && index === names.lastIndexOf(name),
      isNumber: results.every(({ cells }) => !Number.isNaN(Number(cells[index]))),
    }));
    const named = (list) => list.flatMap((name) => this.columns[names.lastIndexOf(name)] ?? []);
    const values = ({ index, title }) => {
      const cells = results.map(({ cells }) => cells[index]);
      return new Set(EMPTY_BY_DEFAULT.includes(title) ? cells : cells.filter(Boolean));
    };
    const main = [...PROBLEM_COLUMNS, ...epilogueColumns, ...RESULT_COLUMNS];
    this.mainColumns = [
      ...this.columns.filter((column) => column.isTag),
      ...named(main).filter((column) => !column.isTag && values(column).size > 0),
      ...named(SWEPT_COLUMNS).filter((column) => values(column).size > 1),
    ];
    this.order = { column: null, sign: 1 };

    byId("all-columns").onchange = () => this.drawAll();
    byId("previous").onclick = () => this.turnTo(this.first - PAGE_ROWS);
    byId("next").onclick = () => this.turnTo(this.first + PAGE_ROWS);
  }

  show(results) {
    this.results = results;
    this.drawAll();
  }

  drawAll() {
    const header = document.createElement("tr");
    this.headings = new Map();
    for (const column of byId("all-columns").checked ? this.columns : this.mainColumns) {
      const heading = header.appendChild(document.createElement("th"));
      const button = heading.appendChild(document.createElement("button"));
      heading.classList.toggle("number", column.isNumber);
      button.textContent = column.title;
      button.onclick = () => {
        this.order = { column, sign: this.order.column === column ? -this.order.sign : 1 };
        this.sort();
      };
      this.headings.set(column, heading);
    }
    document.querySelector("thead").replaceChildren(header);
    this.sort();
  }

  sort() {
    const { column, sign } = this.order;
    const compare = ({ cells: { [column.index]: one } }, { cells: { [column.index]: other } }) =>
      // What did not run comes last in both directions.
      (one === "") - (other === "") ||
      sign * (column.isNumber ? one - other : COLLATOR.compare(one, other));
    this.sorted = column ? [...this.results].sort(compare) : this.results;
    for (const heading of this.headings.values()) heading.removeAttribute("aria-sort");
    this.headings.get(column)?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    this.turnTo(0);
  }

  turnTo(first) {
    const page = this.sorted.slice(first, first + PAGE_ROWS);
    const [from, to, all] = [first + 1, first + page.length, this.sorted.length].map(formatNumber);
    this.first = first;
    byId("range").textContent = page.length ? `${from} to ${to} of ${all}` : "No rows";
    byId("previous").disabled = first === 0;
    byId("next").disabled = to === all;
    document.querySelector("tbody").replaceChildren(...page.map((result) => this.rowOf(result)));
    document.querySelector("#rows").scrollTop = 0;
  }

  rowOf(result) {
    const row = document.createElement("tr");
    row.classList.toggle("wrong", result.isWrong);
    for (const { index, isFigure, isNumber } of this.headings.keys()) {
      const [cell, text] = [row.insertCell(), result.cells[index]];
      cell.textContent = isFigure && isNumber && text ? formatNumber(Number(text)) : text;
      cell.classList.toggle("number", isNumber);
    }
    return row;
  }
}
