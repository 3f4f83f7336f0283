
// Everything from the world reaches the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { usage } = data;
const number = (value) => Math.round(value).toLocaleString("en-US");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const row = (cells, className = "", tag = "td") => element("tr", className, ...cells.map((cell) => element(tag, "", cell)));

const payloads = data.shapes.map((lengths) => lengths.length && lengths.reduce((a, b) => a + b, usage.framing_bytes / usage.chunks));
const dimensions = data.chunks.map((numbers) => Array.from({ length: numbers.length / 7 }, (_, index) => {
  const [x, z, shape, stored, tiles, surface, flags] = numbers.slice(7 * index, 7 * index + 7);
  return { x, z, lengths: data.shapes[shape], payload: payloads[shape], stored, tiles, surface, flags };
}));

// Sizes on disk and tile entities span orders of magnitude, so they get a logarithmic scale.
const measures = [
  { name: "payload bytes", of: (chunk) => chunk.payload },
  { name: "stored bytes", of: (chunk) => chunk.stored, isLog: true },
  { name: "tile entities", of: (chunk) => chunk.tiles, isLog: true },
  ...usage.handlers.map(({ name }, index) => ({ name: `${name} bytes`, of: (chunk) => chunk.lengths[index] })),
];

const map = new ChunkMap(byId("map"), (chunk) => describe(chunk || map.selected), describe);
const current = () => byId("dimension").selectedIndex;

function describe(chunk) {
  if (!chunk) {
    const hint = "Point at a chunk, or click it, to see its bytes. Drag to pan, and scroll to zoom.";
    const { name = "No dimension", chunks = 0 } = usage.dimensions[current()] || {};
    const facts = `${count(chunks, "chunk")}. Has it a sky? ${(data.skies[current()] || "unknown").replace(/^./, (first) => first.toUpperCase())}.`;
    return byId("chunk").replaceChildren(element("h3", "", name), element("p", "", facts), element("p", "hint", hint));
  }
  const codes = data.codes.filter((_, bit) => chunk.flags >> bit & 1);
  const rows = chunk.payload ? [
    ...usage.handlers.map(({ name }, index) => row([name, number(chunk.lengths[index])])),
    row(["framing", number(usage.framing_bytes / usage.chunks)]),
    row(["payload bytes", number(chunk.payload)], "total"),
    row(["stored bytes", number(chunk.stored)]),
    row(["tile entities", number(chunk.tiles)]),
  ] : [row(["It cannot be read."])];
  byId("chunk").replaceChildren(
    element("h3", "", `Chunk ${chunk.x},${chunk.z}`),
    element("p", "", element("code", "", `/tp ${chunk.x * 16 + 8} ${chunk.surface < 0 ? "~" : chunk.surface} ${chunk.z * 16 + 8}`)),
    element("table", "", ...rows),
    element("p", "error", codes.join(", ")),
  );
}

// A link to a chunk or a dimension on the map, or plain text if the map does not have it.
function place(label, dimension, position) {
  const index = usage.dimensions.findIndex(({ name }) => name === dimension);
  if (index < 0) return label;
  const link = element("button", "place", label);
  link.addEventListener("click", () => {
    if (index !== current()) showDimension(index);
    map.select(position && dimensions[index].find(({ x, z }) => x === position.x && z === position.z), true);
    byId("world").scrollIntoView({ block: "nearest" });
  });
  return link;
}

function showDimension(index) {
  byId("dimension").selectedIndex = index;
  map.show(dimensions[index] || [], byId("collapse").checked);
  map.select(null);
  showMeasure();
}

function showMeasure() {
  const { of, isLog, name } = measures[byId("measure").selectedIndex];
  const ranked = map.chunks.filter((chunk) => chunk.payload).sort((a, b) => of(b) - of(a));
  const [most, least] = ranked.length ? [of(ranked[0]), of(ranked[ranked.length - 1])] : [0, 0];
  const scale = isLog ? Math.log1p : Number;
  map.colour((chunk) => (most > least ? (scale(of(chunk)) - scale(least)) / (scale(most) - scale(least)) : 0.5));

  const ramp = element("span", "ramp");
  ramp.style.background = `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(shade)})`;
  const key = (isShown, className, label) => (isShown ? [element("span", `key ${className}`), element("span", "", label)] : []);
  byId("legend").replaceChildren(
    element("span", "", number(least)), ramp, element("span", "", `${number(most)} ${name}${isLog ? " (log scale)" : ""}`),
    ...key(map.chunks.some((chunk) => chunk.flags), "flagged", "has a finding"),
    ...key(ranked.length < map.chunks.length, "unreadable", "unreadable"),
    ...key(map.axes.some(({ gaps }) => gaps.length), "gap", "a closed gap"),
  );
  const item = (chunk) => element("li", "", place(`${chunk.x},${chunk.z}`, usage.dimensions[current()].name, chunk), ` ${number(of(chunk))}`);
  byId("heaviest").replaceChildren(...ranked.slice(0, 5).map(item));
}

function showBudget() {
  const line = (name, budget, bytes, peak, at, className) => {
    const mean = bytes / Math.max(usage.chunks, 1);
    const part = (kind, value) => {
      const node = element("div", kind);
      node.style.width = `${Math.min(100 * value / budget, 100)}%`;
      return node;
    };
    const bar = budget ? element("div", peak > budget ? "bar over" : "bar", part("peak", peak), part("mean", mean)) : "";
    const share = budget ? `${(100 * mean / budget).toFixed(1)}%` : "";
    const heaviest = at ? place(`${at.dimension} ${at.x},${at.z}`, at.dimension, at) : "";
    return row([name, number(budget), number(mean), number(peak), share, bar, heaviest], className);
  };
  byId("budget").append(
    row(["handler", "budget", "mean", "peak", "used", "mean and peak, of the budget", "heaviest chunk"], "", "th"),
    ...usage.handlers.map((h) => line(h.name, h.budget, h.bytes, h.peak_bytes, h.peak_chunk)),
    line("(framing)", usage.framing_budget, usage.framing_bytes, usage.framing_bytes / Math.max(usage.chunks, 1)),
    line("total", usage.budget, usage.payload_bytes, usage.peak_bytes, usage.peak_chunk, "total"),
  );
  byId("budget-hint").textContent = `Bytes a chunk. The worst case is ${number(usage.worst_case_bytes)} of ${number(usage.budget)}.`;
}

function showFindings() {
  const item = ({ dimension, file, chunk, block, detail }) => {
    const parts = [dimension || file, chunk && `chunk ${chunk.x},${chunk.z}`, block && `block ${block.x} ${block.y} ${block.z}`];
    return element("li", "", place(parts.filter(Boolean).join(", "), dimension, chunk), detail ? `: ${detail}` : "");
  };
  for (const { level, code, message, places, count: all } of data.findings) {
    const more = places.length && all > places.length ? [element("li", "", `and ${number(all - places.length)} more`)] : [];
    const heading = element("strong", "", `${level}: ${code}`);
    byId("findings").append(element("div", `finding ${level}`, heading, element("p", "", message), element("ul", "", ...places.map(item), ...more)));
  }
  if (!data.findings.length) byId("findings").append("Nothing to report.");
}

document.title = `${data.title}: chunkpkt audit`;
byId("title").textContent = data.title;
const levels = ["error", "warning", "note"].map((level) => count(data.findings.filter((finding) => finding.level === level).length, level));
byId("summary").textContent = `${count(usage.chunks, "chunk")} audited with the ${usage.profile} profile: ${levels.join(", ")}.`;
byId("dimension").append(...usage.dimensions.map(({ name }) => element("option", "", name)));
byId("measure").append(...measures.map(({ name }) => element("option", "", name)));
byId("dimension").addEventListener("change", () => showDimension(current()));
byId("measure").addEventListener("change", showMeasure);
byId("collapse").addEventListener("change", () => showDimension(current()));
byId("zoom-in").addEventListener("click", () => map.zoom(2));
byId("zoom-out").addEventListener("click", () => map.zoom(0.5));
byId("fit").addEventListener("click", () => map.fit());
showDimension(Math.max(dimensions.findIndex((chunks) => chunks.length), 0));
showBudget();
showFindings();
