// The timeline. It draws only what is in view, and merges spans that are too narrow to see,
// so the number of bars depends on the width of the screen and not on the size of the profile.
"use strict";

const SLOTS = 300;
const LEGEND = { layer: "layer", tile: "tile", kernel: "compute", wait: "waiting", far: "waiting on L3", overhead: "set-up" };

// Return the bars of a lane between two times. Narrow spans that start in one slot become one bar,
// as long as their sum and in the colour that has the most time.
function visibleBars(lane, scopes, from, to) {
  const slot = (to - from) / SLOTS, bars = [];
  let merging = null;
  for (let span = 0; span < lane.start.length && lane.start[span] <= to; span++) {
    const start = lane.start[span], duration = lane.duration[span], colour = scopes[lane.scope[span]][1];
    if (start + duration < from) continue;
    if (duration >= slot || !merging || start >= merging.start + slot) {
      bars.push(merging = { span, start, duration: 0, spans: 0, colour, times: {} });
    }
    merging.spans += 1;
    merging.duration += duration;
    merging.times[colour] = (merging.times[colour] ?? 0) + duration;
    if (merging.times[colour] > merging.times[merging.colour]) merging.colour = colour;
    if (duration >= slot) merging = null;
  }
  return bars;
}

function timelineTraces({ lanes, scopes }, unit, from, to) {
  const traces = Object.fromEntries(Object.entries(LEGEND).map(([colour, name]) => [colour, {
    type: "bar", orientation: "h", name, width: 0.82, base: [], x: [], y: [], text: [], hovertext: [],
    hoverinfo: "text", textposition: "inside", insidetextanchor: "middle", textangle: 0, textfont: { size: 10 },
    marker: { color: palette[colour], line: { color: "white", width: [] } },
  }]));
  lanes.forEach((lane, row) => {
    for (const bar of visibleBars(lane, scopes, from, to)) {
      const trace = traces[bar.colour], [name, , layer] = scopes[lane.scope[bar.span]], tile = lane.tile[bar.span];
      const own = bar.colour === "tile" && tile >= 0 ? `${name} ${tile}` : name;
      const what = bar.spans > 1 ? `${count(bar.spans)} spans; zoom in to see each`
        : [layer, own].filter(Boolean).map((text) => short(text, 80)).join("<br>");
      const left = Math.max(bar.start, from), width = Math.min(bar.start + bar.duration, to) - left;
      const slots = width / (to - from) * SLOTS;
      trace.base.push(left);
      trace.x.push(Math.max(width, 0));
      trace.y.push(row);
      trace.text.push(bar.spans === 1 && slots > 12 ? short(own, 2 * Math.floor(slots / 4)) : "");
      trace.hovertext.push(`${what}<br>${count(bar.duration)} ${unit}, from ${count(bar.start)}`);
      trace.marker.line.width.push(bar.spans === 1 && slots > 1 ? 0.6 : 0);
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
