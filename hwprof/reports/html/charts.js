// The charts of layers. Each returns false if the profile lacks what it shows.
"use strict";

const CHART_LAYERS = 20;
const CHART_CONFIG = { responsive: true, displayModeBar: false, showTips: false };

const palette = Object.fromEntries(["kernel", "wait", "far", "overhead", "layer", "tile", "idle", "ink", "line"].map(
  (name) => [name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim()]));

// Plotly reads tags and entities in every text.
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function short(text, length = 34) {
  const letters = [...text], half = length / 2;
  return inert(letters.length > length ? `${letters.slice(0, half).join("")}\u2026${letters.slice(1 - half).join("")}` : text);
}

function layout(height, own) {
  return {
    height,
    margin: { l: 10, r: 10, t: 8, b: 8 },
    font: { family: "system-ui, sans-serif", size: 11, color: palette.ink },
    legend: { orientation: "h", traceorder: "normal", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    ...own,
  };
}

const axis = (text, own) => ({ title: { text }, automargin: true, gridcolor: palette.line, zeroline: false, ...own });

// Rows are numbered, since names can repeat.
const rowAxis = (names) => ({
  tickvals: names.map((_, row) => row),
  ticktext: names.map((name) => `${short(name, 40)} `),
  range: [names.length - 0.5, -0.5],
  automargin: true, fixedrange: true, showgrid: false, zeroline: false,
});

function longestLayers(layers) {
  const shown = layers.slice().sort((a, b) => b.duration - a.duration).slice(0, CHART_LAYERS);
  const which = shown.length < layers.length ? `The ${shown.length} longest of ${count(layers.length)} layers` : "Longest layer first";
  return [shown, which];
}

function drawBars(section, data) {
  const [layers, which] = longestLayers(data.layers);
  if (!layers.length) return false;
  const isSplit = (layer) => layer.overhead != null;
  const part = (name, color, of) => [name, color, layers.map((layer) => isSplit(layer) ? of(layer) : null)];
  const parts = [
    part("kernel", palette.kernel, (layer) => layer.kernel),
    ...data.levels.map((level, position) =>
      part(`waiting on ${inert(level)}`, data.farLevels.includes(level) ? palette.far : palette.wait, (layer) => layer.waits[position])),
    part("overhead", palette.overhead, (layer) => layer.overhead),
    ["not split", palette.layer, layers.map((layer) => isSplit(layer) ? null : layer.duration)],
  ].filter(([, , values]) => values.some(Boolean));
  const traces = parts.map(([name, color, x]) => ({
    type: "bar", orientation: "h", name, x, y: x.map((_, row) => row), marker: { color }, hoverinfo: "text",
    hovertext: x.map((value, row) => `${short(layers[row].name, 80)}<br>${name}: ${count(value ?? 0)} ${data.unit}`),
  }));
  if (!layers.some(isSplit)) section.querySelector("h2").textContent = "Time by layer";
  section.querySelector(".hint").textContent = `${which}.`;
  return Plotly.newPlot(section.querySelector(".chart"), traces, layout(90 + 19 * layers.length, {
    barmode: "stack", showlegend: layers.some(isSplit), xaxis: axis(data.unit),
    yaxis: rowAxis(layers.map((layer) => layer.label)),
  }), CHART_CONFIG);
}

function drawBalance(section, data) {
  const [layers, which] = longestLayers(data.layers.filter((layer) => layer.balance != null));
  if (!layers.length) return false;
  const z = layers.map(({ active }) => active.map((cycles) => cycles == null ? null : cycles / Math.max(...active)));
  const hovertext = layers.map(({ name, active }) => active.map((cycles, position) =>
    `${short(name, 80)}<br>core ${data.coreIds[position]}: ${count(cycles ?? 0)} active cycles`));
  const trace = {
    type: "heatmap", z, hovertext, hoverinfo: "text", hoverongaps: false, zmin: 0, zmax: 1, xgap: 2, ygap: 2,
    texttemplate: data.coreIds.length <= 16 ? "%{z:.0%}" : "", textfont: { size: 10 }, showscale: false,
    colorscale: [[0, palette.far], [0.55, palette.wait], [0.85, "#f6efe0"], [1, "#dbe9f5"]],
  };
  section.querySelector(".hint").textContent = `Active cycles of each core, against the layer's busiest. ${which}.`;
  const cores = { tickvals: data.coreIds.map((_, position) => position), ticktext: data.coreIds.map(String) };
  return Plotly.newPlot(section.querySelector(".chart"), [trace], layout(90 + 19 * layers.length, {
    xaxis: axis("core", { ...cores, showgrid: false, fixedrange: true, ticks: "" }),
    yaxis: { ...rowAxis(layers.map((layer) => layer.label)), ticks: "" },
  }), CHART_CONFIG);
}

function drawRoofline(section, data) {
  const byOperator = new Map();
  let longest = 0;
  for (const layer of data.layers.filter(({ rate, intensity }) => rate && intensity)) {
    const op = layer.op ?? "layer";
    if (!byOperator.has(op)) byOperator.set(op, []);
    byOperator.get(op).push(layer);
    longest = Math.max(longest, layer.duration);
  }
  if (!byOperator.size) return false;
  const traces = [...byOperator].map(([op, layers]) => ({
    type: "scatter", mode: "markers", name: short(op), hoverinfo: "text",
    x: layers.map((layer) => layer.intensity),
    y: layers.map((layer) => layer.rate),
    marker: { size: layers.map((layer) => Math.max(7, 28 * Math.sqrt(layer.duration / longest))), opacity: 0.7 },
    hovertext: layers.map((layer) =>
      `${short(layer.name, 80)}<br>${ratio(layer.rate)} ${data.rateName}, ${ratio(layer.intensity)} ops/byte`),
  }));
  const logarithmic = { type: "log", dtick: "D2", minorloglabels: "complete" };
  return Plotly.newPlot(section.querySelector(".chart"), traces, layout(320, {
    showlegend: true,
    xaxis: axis("operations per byte", logarithmic),
    yaxis: axis(`operations per ${data.unit === "ns" ? "ns" : data.unit.slice(0, -1)}`, logarithmic),
  }), CHART_CONFIG);
}
