// The sortable tables. Text from the profile is only ever appended as text nodes.
"use strict";

const PAGE_ROWS = 60;
const PAGE_TILES = 20;

const count = (value) => value.toLocaleString("en-US");
const percent = (value) => `${(100 * value).toFixed(1)}%`;
const ratio = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A table that sorts `items` by any column and shows them a page at a time.
// `rowsOf(item, sorted)` returns an item's rows, and `sorted(items)` orders its children alike.
function sortableTable(columns, items, pageSize, rowsOf) {
  const body = element("tbody");
  let column = null, sign = 0, shown = pageSize;

  function sorted(list) {
    if (!sign) return list;
    return list.slice().sort((one, other) => {
      const a = one[column.sortKey ?? column.key], b = other[column.sortKey ?? column.key];
      if (a == null || b == null) return (a == null) - (b == null);
      return sign * (column.text ? a.localeCompare(b, "en", { numeric: true }) : a - b);
    });
  }

  function draw(list = items) {
    items = list;
    body.replaceChildren(...sorted(items).slice(0, shown).flatMap((item) => rowsOf(item, sorted)));
    if (items.length <= shown) return;
    const onclick = () => { shown *= 4; draw(); };
    const more = element("button", { className: "more", onclick }, `Show more of ${count(items.length)}`);
    body.append(element("tr", {}, element("td", { colSpan: columns.length, className: "text" }, more)));
  }

  const headings = columns.map((own) => {
    const heading = element("th", { className: own.text ? "text" : "" }, element("button", {}, own.title));
    heading.onclick = () => {
      const first = own.text ? 1 : -1; // a third click brings back the order of execution
      sign = own !== column || !sign ? first : sign === first ? -first : 0;
      column = own;
      for (const other of headings) other.removeAttribute("aria-sort");
      if (sign) heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      draw();
    };
    return heading;
  });
  draw();
  return { draw, table: element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body) };
}

function cell(column, item) {
  const value = item[column.key];
  const text = value == null ? (column.absent ?? "") : column.text ? value : (column.format ?? count)(value);
  const made = element("td", { className: column.text ? "text" : "" }, text);
  if (column.key === "share" && value != null) {
    made.className = "share";
    made.style.setProperty("--share", percent(value));
  }
  return made;
}

function tileTable(tiles, unit) {
  const titles = ["tile", "outer tile", unit, "input wait", "compute", "output wait", "bytes in", "bytes out"];
  const columns = titles.map((title, key) => ({ title, key, absent: key === 2 ? "lost" : "" }))
    .filter(({ key }) => tiles.some((tile) => tile[key] != null));
  const rowsOf = (tile) => [element("tr", {}, ...columns.map((column) => cell(column, tile)))];
  return Object.assign(sortableTable(columns, tiles, PAGE_TILES, rowsOf).table, { className: "tiles" });
}

function coreTable({ headings, rows, footnote }) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((text) => element(tag, {}, text)));
  const body = element("tbody", {}, ...rows.map((row) => line("td", row)));
  const table = element("table", { className: "per-core" }, element("thead", {}, line("th", headings)), body);
  return element("div", {}, table, element("p", { className: "hint" }, footnote));
}

function details(row, unit) {
  const fact = ([heading, text]) => element("div", {}, element("dt", {}, heading), element("dd", {}, text));
  return [
    row.facts?.length > 1 && element("dl", { className: "facts" }, ...row.facts.map(fact)),
    row.cores && coreTable(row.cores),
    row.tileRows && tileTable(row.tileRows, unit),
  ].filter(Boolean);
}

function drawLayers(section, data) {
  const anywhere = (rows, test) => rows.some((row) => test(row) || anywhere(row.children ?? [], test));
  const columns = [
    { key: "name", title: "name", text: true },
    { key: "op", title: "operator", text: true },
    { key: "duration", title: data.unit, absent: "lost" },
    { key: "time", title: "time", format: String, sortKey: "duration" },
    { key: "share", title: "share", format: percent },
    ...["minimum", "maximum", "kernel", "waiting", "overhead", "tiles"].map((key) => ({ key, title: key })),
    { key: "balance", title: "balance", format: percent },
    { key: "rate", title: data.rateName, format: ratio },
  ].filter(({ key, absent }) => absent || anywhere(data.rows, (row) => row[key] != null));

  function rowsOf(row, sorted, depth = 0) {
    const opens = row.children?.length || row.cores || row.tileRows || row.facts?.length > 1;
    const name = element(opens ? "button" : "span", { className: "name", title: row.name }, row.name);
    const tags = [row.calls != null && `\u00d7${count(row.calls)}`, row.inserted && "inserted", row.paused && "paused"];
    const first = element("td", { className: "text" }, name,
      ...tags.filter(Boolean).map((tag) => element("span", { className: "tag" }, tag)));
    first.style.paddingLeft = `${8 + 18 * depth}px`;
    const line = element("tr", { className: row.faint ? "entry faint" : "entry" }, first,
      ...columns.slice(1).map((column) => cell(column, row)));
    if (!opens) return [line];

    name.setAttribute("aria-expanded", Boolean(row.open));
    name.onclick = () => { row.open = !row.open; draw(); row.button.focus({ preventScroll: true }); };
    row.button = name;
    if (!row.open) return [line];
    row.details ??= details(row, data.unit); // kept, so that a tile table stays as it was sorted
    const inside = element("td", { colSpan: columns.length }, ...row.details);
    inside.style.paddingLeft = `${40 + 18 * depth}px`;
    const children = sorted(row.children).flatMap((child) => rowsOf(child, sorted, depth + 1));
    return [line, ...(row.details.length ? [element("tr", { className: "detail" }, inside)] : []), ...children];
  }

  const { draw, table } = sortableTable(columns, data.rows, PAGE_ROWS, rowsOf);
  section.querySelector(".scroll").append(table);
  section.querySelector("input").oninput = ({ target }) => {
    const words = (row) => [row.name, row.op, ...(row.facts ?? []).map(([, text]) => text)].join(" ");
    const found = (row) => words(row).toLowerCase().includes(target.value.toLowerCase());
    draw(data.rows.filter((row) => anywhere([row], found)));
  };
}
