// The timeline. It draws only what is in view, and merges spans that are too narrow to see,
// so the number of bars depends on the width of the screen and not on the size of the profile.
"use strict";

const SLOTS = 200;
const LANE_HEIGHT = 0.82;
// In the order in which they stack, from the foot of a lane.
const LEGEND = {
  layer: "layer", tile: "tile", kernel: "compute", wait: "waiting", far: "waiting on far memory", overhead: "set-up",
  idle: "core asleep",
};

// Return the bars of a lane between two times, each with its time by colour.
// Narrow spans that start in one slot become one bar.
function visibleBars(lane, scopes, from, to) {
  const slot = (to - from) / SLOTS, bars = [];
  let bar = null;
  for (let span = 0; span < lane.start.length && lane.start[span] <= to; span++) {
    const start = lane.start[span], duration = lane.duration[span], colour = scopes[lane.scope[span]][1];
    if (start + duration < from) continue;
    if (duration >= slot || !bar || start >= bar.start + slot) {
      bars.push(bar = { span, start, end: start, duration: 0, spans: 0, times: {} });
    }
    const idle = lane.active?.[span] >= 0 ? Math.max(duration - lane.active[span], 0) : 0;
    bar.spans += 1;
    bar.end = Math.max(bar.end, start + duration);
    bar.duration += duration;
    bar.times[colour] = (bar.times[colour] ?? 0) + duration - idle;
    if (idle) bar.times.idle = (bar.times.idle ?? 0) + idle;
    if (duration >= slot) bar = null;
  }
  return bars;
}

// A bar's height is shared among its colours as its time is, since the order inside it is not drawn.
function timelineTraces({ lanes, scopes }, unit, from, to) {
  const traces = Object.fromEntries(Object.entries(LEGEND).map(([colour, name]) => [colour, {
    type: "bar", orientation: "h", name, base: [], x: [], y: [], width: [], offset: [], text: [], hovertext: [],
    hoverinfo: "text", textposition: "inside", insidetextanchor: "middle", textangle: 0, textfont: { size: 10 },
    marker: { color: palette[colour], line: { color: "white", width: [] } },
  }]));
  lanes.forEach((lane, row) => {
    for (const bar of visibleBars(lane, scopes, from, to)) {
      const [name, kind, layer] = scopes[lane.scope[bar.span]], tile = lane.tile[bar.span];
      const own = kind === "tile" && tile >= 0 ? `${name} ${tile}` : name;
      const hover = [
        ...bar.spans > 1 ? [`${count(bar.spans)} spans; zoom in to see each`]
          : [layer, own].filter(Boolean).map((text) => short(text, 80)),
        `${count(bar.duration)} ${unit}, from ${count(bar.start)}`,
        ...bar.times.idle ? [`asleep for ${count(bar.times.idle)} of them`] : [],
      ].join("<br>");
      const left = Math.max(bar.start, from), length = Math.max(Math.min(bar.end, to) - left, 0);
      const slots = length / (to - from) * SLOTS, whole = Math.max(bar.duration, bar.end - bar.start, 1);
      let offset = LANE_HEIGHT / 2;
      for (const colour of Object.keys(LEGEND).filter((each) => bar.times[each])) {
        const trace = traces[colour], share = bar.times[colour] / whole;
        const labelled = bar.spans === 1 && slots > 10 && share > 0.8;
        trace.base.push(left);
        trace.x.push(length);
        trace.y.push(row);
        trace.width.push(LANE_HEIGHT * share);
        trace.offset.push(offset -= LANE_HEIGHT * share);
        trace.text.push(labelled ? short(own, 2 * Math.floor(slots / 2.4)) : "");
        trace.hovertext.push(hover);
        trace.marker.line.width.push(bar.spans === 1 && slots > 1 && share > 0.8 ? 0.6 : 0);
      }
    }
  });
  return Object.values(traces).filter((trace) => trace.x.length);
}

function drawTimeline(section, { timeline, unit }) {
  const { lanes } = timeline, chart = section.querySelector(".chart");
  if (!lanes.length) return false;
  const end = lanes.reduce((last, { start, duration }) => Math.max(last, start.at(-1) + duration.at(-1)), 1);
  const show = (from, to) => Plotly.react(chart, timelineTraces(timeline, unit, from, to), layout(78 + 20 * lanes.length, {
    barmode: "overlay", showlegend: true, xaxis: axis(unit, { range: [from, to] }),
    yaxis: rowAxis(lanes.map((lane) => lane.name)),
  }), { ...CHART_CONFIG, doubleClick: "autosize" });

  section.querySelector(".hint").textContent = [
    "Drag to zoom, shift-drag to pan, double-click to show all.",
    lanes.some(({ active }) => active?.some((cycles) => cycles >= 0)) && "A core's bar is as high as it was active.",
    timeline.run != null && "One run, as measured.",
    timeline.inferences > 1 && `Totals of ${count(timeline.inferences)} inferences.`,
    timeline.reconstructed && "The log has no start times, so spans are laid end to end.",
  ].filter(Boolean).join(" ");
  section.querySelector("button").onclick = () => show(0, end);
  return show(0, end).then(() => chart.on("plotly_relayout", (change) => {
    if (change["xaxis.autorange"]) show(0, end);
    else if (Object.keys(change).some((key) => key.startsWith("xaxis.range"))) show(...chart.layout.xaxis.range);
  }));
}
