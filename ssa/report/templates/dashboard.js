// Draws each chart as it nears the screen, and tells the page's age by the reader's clock.
"use strict";

const BLUE = "#2b62c4", GREY = "#aab4c2", INK = "#1b2430", SOFT = "#5b6675", LINE = "#e9ecf1";
const ALERTS = {
  warning: { name: "Warning", color: "#e69500", symbol: "triangle-up", width: 6 },
  critical: { name: "Critical", color: "#c4271e", symbol: "x", width: 14 },
};
const FIRST_INPUTS = 20;
const ABSURD = 10; // times further out than everything nearer

// Plotly reads tags and links in any text that it is given.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const short = (text, most = 22) => plain(text.length > most ? `${text.slice(0, most - 1)}…` : text);
const percent = (share) => (share === null ? "none" : `${(100 * share).toFixed(1)}%`);
const places = (items) => items.map((_, i) => i);
const named = (name, detail) => (detail ? `${name} (${detail})` : name);
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

// Axes are numbered, so that a name is never taken for a number or a date.
const rowsOf = (labels, height) => ({
  height: 70 + height * labels.length,
  yaxis: { tickvals: places(labels), ticktext: labels, range: [labels.length - 0.5, -0.5], showgrid: false },
});
const twoLines = (name, detail) => short(name) + (detail ? `<br><span style="font-size:10px">${short(detail)}</span>` : "");
const bars = (name, color, values, notes) => ({
  type: "bar", orientation: "h", name, x: values, y: places(values), marker: { color }, hovertext: notes.map(plain),
});

function spread(names, figure) {
  const room = 24 + 7 * Math.min(20, Math.max(...names.map((name) => name.length)));
  const step = Math.ceil(names.length / Math.max(2, Math.floor((figure.clientWidth - 120) / room)));
  const tickvals = places(names).filter((i) => i % step === 0);
  const ticktext = tickvals.map((i) => short(names[i], 20));
  return { tickvals, ticktext, tickangle: 0, range: [-0.5, names.length - 0.5], showgrid: false };
}

function overTime(figure, axis, layout) {
  const marks = axis.baselines.map(([at, version]) => ({ x: at - 0.5, text: `Baseline ${version}` }));
  const tail = (name) => (figure.clientWidth > 500 ? name : name.replace(/\.[a-z.]+$/, "").replace(/^.{2,}(.{10})$/u, "…$1"));
  const xaxis = spread(axis.names.map((name) => tail(name.split("/").pop())), figure);
  xaxis.range[1] += axis.names.length / 200;
  return {
    height: figure.clientWidth > 500 ? 280 : 330, showlegend: true, xaxis, ...layout,
    shapes: marks.map(({ x }) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: INK, width: 1.5, dash: "dash" } })),
    annotations: marks.map((mark) => ({ ...mark, yref: "paper", y: 1, xanchor: "right", yanchor: "top", showarrow: false, bgcolor: "#fff" })),
  };
}

function paired(chart) {
  return [["Baseline", GREY, chart.baseline], ["This batch", BLUE, chart.batch]].map(([name, color, shares]) =>
    bars(name, color, shares, shares.map((share, i) => `${named(chart.names[i], chart.ranges[i])}: ${percent(share)}, ${name}`)));
}

// The range without the few values that would flatten the rest, if there are any. A steady climb is never cut.
function robustRange(lines) {
  const numbers = (points) => points.flat(2).filter((value) => value !== null);
  const values = numbers(Object.values(lines));
  const centre = median(numbers(lines.holdout ?? values)), far = (value) => Math.abs(value - centre);
  values.sort((a, b) => far(a) - far(b));
  const reach = (i) => Math.max(far(values[i]), Math.abs(centre) / 2) || Infinity;
  const cut = values.findIndex((value, i) => 2 * i >= values.length && far(value) > ABSURD * reach(i - 1));
  if (cut < 0) return undefined;
  const low = Math.min(...values.slice(0, cut)), high = Math.max(...values.slice(0, cut));
  const margin = (high - low || reach(cut - 1)) / 5;
  return [low - margin, high + margin];
}

function metric(lines, figure, axis, show = String, yaxis = {}) {
  const range = robustRange(lines), beyond = [];
  const styles = {
    estimate: { name: "Estimated", mode: "lines+markers", line: { color: BLUE, width: 1.5 }, marker: { size: 3 }, tint: "#2b62c440" },
    doubtful: { name: "Estimated, not reliable", mode: "markers", marker: { color: BLUE, symbol: "circle-open", size: 6 }, tint: "#2b62c425" },
    measured: { name: "Measured", mode: "markers", marker: { color: INK, symbol: "diamond", size: 6 }, tint: "#1b243050" },
    holdout: { name: "Hold-out", mode: axis.names[1] ? "lines" : "markers", line: { color: SOFT, dash: "dot", width: 1.5 } },
  };
  const traces = Object.entries(styles).filter(([kind]) => lines[kind]).map(([kind, { tint, ...style }]) => {
    const points = lines[kind].map((point) => point ?? [null]);
    const reach = (end) => points.map((point) => (point[end] == null ? null : Math.abs(point[end] - point[0])));
    const hovertext = points.map(([value, low, high], i) =>
      `${plain(axis.names[i])}<br>${style.name}: ${named(show(value), low != null && `${show(low)} to ${show(high)}`)}`);
    const y = points.map(([value], x) => {
      if (!range || value === null || (range[0] <= value && value <= range[1])) return value;
      beyond.push({ x, value, side: Number(value > range[1]), note: hovertext[x] });
      return null;
    });
    return {
      ...style, x: places(points), y, hovertext,
      error_y: { visible: Boolean(tint), array: reach(2), arrayminus: reach(1), color: tint, width: 0, thickness: kind === "measured" ? 1.2 : 4 },
    };
  });
  if (beyond.length) traces.push(offScale(beyond, range, show === String ? brief : show));
  return [traces, overTime(figure, axis, { yaxis: { ...yaxis, range } })];
}

function offScale(beyond, range, show) {
  // A batch has one arrow on a side, and its measurement comes after its estimate.
  const points = [...new Map(beyond.map((point) => [`${point.x} ${point.side}`, point])).values()];
  const each = (pick) => points.map(pick);
  return {
    name: "Off the scale", mode: points.length > 4 ? "markers" : "markers+text", cliponaxis: false,
    x: each(({ x }) => x), y: each(({ side }) => range[side] + (0.5 - side) * (range[1] - range[0]) / 12),
    text: each(({ value }) => show(value)), textposition: "middle right", textfont: { color: INK }, hovertext: each(({ note }) => note),
    marker: { color: INK, size: 11, symbol: each(({ side }) => (side ? "triangle-up" : "triangle-down")) },
  };
}

// Each batch's shift, with whether it is within normal variation and what to say of it.
function shiftsOf({ shifts, usual }) {
  const within = new Set(usual);
  return shifts.map((shift, i) => ({ shift, usual: within.has(i), note: named(percent(shift), within.has(i) && "within normal variation") }));
}

const CHARTS = {
  shares: (chart) => [paired(chart), { ...rowsOf(chart.names.map((name, i) => twoLines(name, chart.ranges[i])), 32), xaxis: { tickformat: ".0%" } }],

  bins: (chart, figure) => [
    paired(chart).map((trace) => ({ ...trace, orientation: "v", x: trace.y, y: trace.x })),
    { height: 260, showlegend: true, xaxis: spread(chart.names.map((name, i) => chart.ranges[i] || name), figure), yaxis: { tickformat: "~%" } },
  ],

  sensitivity: (rows) => [
    [["Falls", "#d9772b", 1], ["Rises", BLUE, 2]].map(([name, color, side]) =>
      bars(name, color, rows.map((row) => row[side]), rows.map((row) => `${row[0]}: ${row[side]}`))),
    { ...rowsOf(rows.map(([name]) => short(name)), 34), barmode: "relative", bargap: 0.55, showlegend: true, xaxis: { zeroline: true } },
  ],

  effects: (rows) => [
    [bars("Effect", rows.map((row) => (row[3] < 0 ? "#d9772b" : BLUE)), rows.map((row) => row[3]),
      rows.map(([name, range, of, effect]) => `${named(name, range)}: ${effect}${of ? ` on ${of}` : ""}`))],
    { ...rowsOf(rows.map(([name, range]) => twoLines(name, range)), 32), bargap: 0.45, xaxis: { zeroline: true } },
  ],

  heat(all, figure, axis) {
    const alerts = ({ warning, critical }) => warning.length + critical.length;
    const rows = all.filter((row, i) => figure.dataset.all || i < FIRST_INPUTS || alerts(row));
    if (rows.length < all.length) offerAll(figure, all.length);
    const grid = rows.map(shiftsOf);
    const cells = {
      type: "heatmap", z: grid.map((row) => row.map(({ shift, usual }) => (usual ? 0 : shift))), zmin: 0, zmax: 0.5, ygap: 2, hoverongaps: false,
      colorscale: [[0, "#f6f8fc"], [0.15, "#e3ebf8"], [1, "#4f80d4"]], showscale: figure.clientWidth > 500,
      colorbar: { title: { text: "Shift" }, tickformat: ".0%", thickness: 10, outlinewidth: 0, lenmode: "pixels", len: 140, y: 1, yanchor: "top" },
      hovertext: grid.map((row, y) => row.map(({ note }, x) => `${plain(axis.names[x])}<br>${plain(rows[y].name)}: ${note}`)),
    };
    // One path for each status is far quicker than a marker for each cell.
    const marks = Object.entries(ALERTS).flatMap(([status, { name, color, width }]) => {
      const at = rows.flatMap((row, y) => row[status].map((x) => [x, y]));
      const path = { mode: "lines", hoverinfo: "skip", x: at.flatMap(([x]) => [x - 0.42, x + 0.42, null]), y: at.flatMap(([, y]) => [y, y, null]) };
      return [{ ...path, showlegend: false, line: { color: "#fff", width: width + 4 } }, { ...path, name, line: { color, width } }];
    });
    return [[cells, ...marks], overTime(figure, axis, rowsOf(rows.map(({ name }) => short(name, 18)), 24))];
  },

  forecast(row, figure, axis) {
    const points = shiftsOf(row);
    const line = {
      name: "Shift", mode: "lines+markers", x: places(points), y: row.shifts, line: { color: BLUE, width: 1.5 },
      marker: { size: row.usual.length ? 5 : 3, color: points.map(({ usual }) => (usual ? "#fff" : BLUE)), line: { color: BLUE, width: 1 } },
      hovertext: points.map(({ note }, i) => `${plain(axis.names[i])}: ${note}`),
    };
    const marks = Object.entries(ALERTS).map(([status, { name, color, symbol }]) => ({
      name, mode: "markers", hoverinfo: "skip", marker: { color, symbol, size: 10 }, x: row[status], y: row[status].map((i) => row.shifts[i]),
    }));
    return [[line, ...marks], overTime(figure, axis, { yaxis: { tickformat: "~%", rangemode: "tozero" } })];
  },

  metric,
  roi: (lines, figure, axis) => metric(lines, figure, axis, percent, { tickformat: ".0%", zeroline: true }),
};

function offerAll(figure, count) {
  const button = Object.assign(document.createElement("button"), { textContent: `Show all ${count} inputs` });
  button.onclick = () => {
    button.remove();
    figure.dataset.all = "yes";
    draw(figure);
  };
  figure.after(button);
}

function draw(figure) {
  nearing.unobserve(figure);
  if (!window.Plotly) return figure.replaceWith("This chart needs the dashboard's assets folder.");
  const axis = JSON.parse(figure.closest("[data-axis]")?.dataset.axis ?? "null");
  const [traces, own] = CHARTS[figure.dataset.chart](JSON.parse(figure.dataset.numbers), figure, axis);
  const common = { fixedrange: true, automargin: true, gridcolor: LINE, zeroline: false, zerolinecolor: SOFT, ticklabelstandoff: 6 };
  const layout = {
    showlegend: false, hovermode: "closest", margin: { l: 8, r: 8, t: own.showlegend ? 32 : 8, b: 28 },
    font: { family: "system-ui, sans-serif", size: 12, color: SOFT }, hoverlabel: { bgcolor: INK, font: { color: "#fff" } },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    ...own, xaxis: { ...common, ...own.xaxis }, yaxis: { ...common, ...own.yaxis },
  };
  Object.assign(figure.style, { height: `${layout.height}px`, minHeight: 0 });
  const config = { displayModeBar: false, responsive: true, typesetMath: false };
  Plotly.newPlot(figure, traces.map((trace) => ({ hoverinfo: "text", ...trace })), layout, config);
  if (axis) figure.on("plotly_click", ({ points }) => location.assign(axis.pages[points[0].x]));
}

function tellTime() {
  const words = new Intl.RelativeTimeFormat("en");
  for (const time of document.querySelectorAll("time")) {
    const hours = Math.trunc((Date.parse(time.dateTime) - Date.now()) / 3.6e6);
    time.dataset.age = hours <= -48 ? words.format(Math.trunc(hours / 24), "day") : hours ? words.format(hours, "hour") : "within the hour";
  }
  for (const card of document.querySelectorAll("[data-due]")) card.classList.toggle("stale", Date.now() > Date.parse(card.dataset.due));
}

for (const tabs of document.querySelectorAll(".tabs")) {
  const buttons = [...tabs.children], panels = tabs.parentElement.querySelectorAll(":scope > .panel");
  const choose = (chosen) => buttons.forEach((button, i) => {
    button.setAttribute("aria-pressed", button === chosen);
    panels[i].hidden = button !== chosen;
  });
  for (const button of buttons) button.onclick = () => choose(button);
  choose(buttons[0]);
}

const nearing = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "200px" },
);
document.querySelectorAll("[data-chart]").forEach((figure) => nearing.observe(figure));
addEventListener("beforeprint", () =>
  [...document.querySelectorAll("[data-chart]:empty")].filter((figure) => figure.clientWidth).forEach(draw));
tellTime();
setInterval(tellTime, 60_000);
