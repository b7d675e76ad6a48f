// Fills each program's sections, and removes those that its profile has nothing for.
"use strict";

function drawCores(section, { cores }) {
  if (!cores) return false;
  section.querySelector(".scroll").append(coreTable(cores));
}

Promise.all([...document.querySelectorAll(".program")].flatMap((program) => {
  const data = JSON.parse(program.querySelector("script").textContent);
  const parts = {
    layers: drawLayers, cores: drawCores, balance: drawBalance, roofline: drawRoofline, bars: drawBars,
    timeline: drawTimeline,
  };
  return Object.entries(parts).map(([name, draw]) => {
    const section = program.querySelector(`.${name}`), drawn = draw(section, data);
    if (drawn === false) section.remove();
    return drawn;
  });
})).then(() => { document.body.dataset.ready = "true"; });
