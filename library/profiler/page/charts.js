// The roofline, and speed against size. Drawn with Chart.js 3.9.
"use strict";

// Colour tells the provider, and shape the type. The colours suit colour-blind readers.
const COLOURS = ["#1f7fd0", "#e69f00", "#009e73", "#cc79a7"];
const SHAPES = ["circle", "triangle", "rect", "rectRot", "star", "cross", "rectRounded", "dash"];
const ROOF_COLOURS = ["#7d8791", "#9467bd", "#009e73", "#a0522d"];
const ROOF_DASHES = [[], [8, 4], [2, 3], [12, 3, 2, 3]]; // Once the colours have run out.
const HEADROOM = 1.5; // Above the highest roof.
const CROWD = 400; // Points beyond which they are drawn small.
const GIGA_PER_TERA = 1000;

const nth = (choices, index) => choices[index % choices.length];
const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

function axis(title, type, format) {
  // The wider a logarithmic axis is, the fewer ticks of each decade have a label.
  const label = (value, _, ticks) => {
    const span = ticks.at(-1).value / ticks[0].value;
    const digits = span > 300 ? /^1e/ : span > 10 ? /^[125]e/ : /^\de/;
    const isRound = digits.test(Number(value.toPrecision(3)).toExponential());
    return type === "linear" || isRound ? format(value) : null;
  };
  return {
    type,
    beginAtZero: type === "linear",
    title: { display: true, text: title },
    ticks: { callback: label, maxRotation: 0 },
  };
}

function describe({ raw: { result } }) {
  return [
    result.problem,
    result.cell("Operation"),
    `${formatNumber(result.gflops / GIGA_PER_TERA)} TFLOP/s, ` +
      `${formatNumber(Number(result.cell("Runtime")))} ms, ${result.cell("Disposition")}`,
  ];
}

function scatter(canvas, x, y) {
  return new Chart(canvas, {
    type: "scatter",
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: { x, y },
      interaction: { mode: "nearest", intersect: true },
      plugins: {
        legend: { labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8 } },
        tooltip: {
          displayColors: false,
          filter: (item) => item.raw.result,
          callbacks: { label: describe },
        },
      },
    },
  });
}

class Charts {
  // `results` are all that there are, so that a filter changes no series' colour.
  constructor(results, peakBandwidth, peakSpeeds) {
    const distinct = (keyOf) => [...groupBy(results.filter((r) => r.isPlotted), keyOf).keys()];
    this.providers = distinct((result) => result.cell("Provider"));
    this.types = distinct((result) => result.type);
    this.peakBandwidth = peakBandwidth;
    this.peakSpeeds = Object.entries(peakSpeeds).filter(([, peak]) => peak > 0 && peakBandwidth > 0);

    Chart.defaults.color = themeColour("faint");
    Chart.defaults.borderColor = themeColour("rule");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    const top = (HEADROOM * Math.max(0, ...Object.values(peakSpeeds))) / GIGA_PER_TERA;
    const power = (value) => value.toExponential(0).replace("+", "");
    this.roofline = scatter(
      "roofline",
      axis("FLOPs for each byte", "logarithmic", formatNumber),
      { ...axis("TFLOP/s", "logarithmic", formatNumber), suggestedMax: top || undefined },
    );
    this.sizes = scatter(
      "sizes",
      axis("FLOPs of one call", "logarithmic", power),
      axis("TFLOP/s", "linear", formatNumber),
    );
  }

  show(results) {
    const plotted = results.filter((result) => result.isPlotted);
    this.roofline.data.datasets = [...this.series(plotted, "intensity"), ...this.roofs(plotted)];
    this.sizes.data.datasets = this.series(plotted, "flops");
    this.roofline.update();
    this.sizes.update();
  }

  series(results, along) {
    const nameOf = (result) =>
      result.isWrong ? "wrong result" : `${result.cell("Provider")} ${result.type}`;
    return [...groupBy(results, nameOf)].map(([label, members]) => ({
      label,
      data: members.map((result) => ({ x: result[along], y: result.gflops / GIGA_PER_TERA, result })),
      pointRadius: results.length > CROWD ? 2 : 4,
      ...this.styleOf(members[0]),
    }));
  }

  styleOf(result) {
    if (result.isWrong) {
      const borderColor = themeColour("wrong");
      return { borderColor, borderWidth: 2, pointStyle: "crossRot", pointRadius: 5, order: -1 };
    }
    const colour = nth(COLOURS, this.providers.indexOf(result.cell("Provider")));
    const pointStyle = nth(SHAPES, this.types.indexOf(result.type));
    return { borderColor: colour, backgroundColor: `${colour}70`, pointStyle };
  }

  roofs(results) {
    const intensities = [
      ...results.map((result) => result.intensity),
      ...this.peakSpeeds.map(([, peak]) => peak / this.peakBandwidth),
    ].sort((one, other) => one - other);
    const min = 10 ** Math.floor(Math.log10(intensities[0]));
    const max = 10 ** Math.ceil(Math.log10(intensities.at(-1)));
    return this.peakSpeeds.map(([name, peak], index) => ({
      label: `${name}: ${formatNumber(peak / GIGA_PER_TERA)} TFLOP/s`,
      data: [min, peak / this.peakBandwidth, max].map((x) => ({
        x,
        y: Math.min(peak, x * this.peakBandwidth) / GIGA_PER_TERA,
      })),
      showLine: true,
      borderColor: nth(ROOF_COLOURS, index),
      borderDash: nth(ROOF_DASHES, Math.floor(index / ROOF_COLOURS.length)),
      borderWidth: 2,
      pointStyle: "line",
      pointRadius: 0,
      pointHitRadius: 0,
    }));
  }
}
