// The panel beside the map: one chunk, or else the dimension.
/* global data, blockLabel, count, element, fileLabel, findingsByCode, folded, levelOf, measures, number, prose, row */
/* global codeWords, commandBox, mapLink */
/* exported aboutChunk, aboutDimension */

const PANEL_ITEMS = 3;
const LISTED_REASONS = 8;

/** @type {(level: Level | undefined, code: string, ...content: Content[]) => HTMLElement} */
const card = (level, code, ...content) => element("div", `finding ${level}`, element("h4", "", `${level}: ${code}`), ...content);

/** @type {(finding: Finding, places: Place[]) => HTMLElement} */
function reason({ level, code, message }, places) {
  /** @param {Place} place */
  const item = ({ block, detail }) => element("p", "", [block && blockLabel(block), detail].filter(Boolean).join(": "));
  const list = folded(element("div", ""), places, PANEL_ITEMS, item);
  return card(level, code, list, prose(message, "hint"), places[0].file ? fileLabel(places[0]) : "");
}

/**
 * For a code with more places than the page holds: this chunk's may be among the others.
 * @type {(chunk: Chunk, dimension: Dimension, code: string) => Content}
 */
function pastTheBound(chunk, dimension, code) {
  const cut = (findingsByCode.get(code) ?? []).filter((finding) => finding.count > finding.places.length);
  if (cut.every((finding) => chunk.places?.has(finding))) return "";
  // PowerShell needs the quotes, and other shells do not mind them.
  const options = `${dimension.option} --chunk "${chunk.x},${chunk.z}"`;
  const advice = `The page holds only the first places of ${code}. To list this chunk's, run ${data.command} again with \`${options}\`.`;
  if ([...(chunk.places?.keys() ?? [])].some((finding) => finding.code === code)) return prose(advice, "hint");
  return card(levelOf(chunk, [code]), code, cut.length === 1 ? prose(cut[0].message) : "", prose(advice, "hint"));
}

/** @param {Chunk} chunk */
function figures(chunk) {
  if (chunk.state === "absent") return element("p", "", "No chunk was read here.");
  if (chunk.state === "unreadable") return element("p", "", "It cannot be read.");
  const table = element("table", "");
  if (data.usage && chunk.lengths.length) {
    table.append(
      ...data.usage.handlers.map(({ name }, index) => row([name, number(chunk.lengths[index])])),
      row(["framing", number(chunk.lengths.reduce((rest, length) => rest - length, chunk.payload))]),
    );
  }
  for (const { key, name, of, format } of measures.slice(0, data.chunks.weights.length)) {
    const value = of(chunk);
    table.append(row([name, value === undefined ? "not encoded" : format(value)], key === "payload" ? "total" : ""));
  }
  return table;
}

/**
 * A `/tp` command, unless a player who arrived would have a harmful chunk within view.
 * @type {(chunk: Chunk, dimension: Dimension) => HTMLElement}
 */
function directions({ x, z, surface, state }, dimension) {
  const { name, byPosition, harmful, roof, view_distance: viewDistance } = dimension;
  const [blockX, blockZ] = [x * 16 + 8, z * 16 + 8];
  /** @param {ChunkPos} other */
  const distance = (other) => Math.max(Math.abs(other.x - x), Math.abs(other.z - z));
  const inView = harmful.filter((other) => distance(other) <= viewDistance);
  const [nearest] = inView.sort((a, b) => distance(a) - distance(b));
  if (!nearest && state === "read") {
    const command = commandBox(`/tp ${blockX} ${surface < 0 ? "~" : surface} ${blockZ}`);
    const text = element("p", "hint", `To go there from within ${name}:`);
    if (surface < 0) text.prepend(element("strong", "warning", "Its middle is over the void, so be flying. "));
    if (roof !== null && surface >= roof) text.prepend(element("strong", "warning", "This leads onto the Nether's roof, above the bedrock. "));
    return element("div", "", text, command);
  }
  const text = element("p", "", `Its middle is at x ${blockX}, z ${blockZ} in ${name}.`);
  if (!nearest) return text;
  text.append(" ", element("strong", "", "Do not go there yet."), " Coming within view of ");
  const label = `chunk ${nearest.x},${nearest.z}`;
  if (distance(nearest) === 0) text.append("this chunk");
  else if (byPosition.has(`${nearest.x},${nearest.z}`)) text.append(mapLink(label, name, nearest));
  else text.append(label);
  text.append(" can crash the server, kick you or lose the chunk.");
  if (data.command === "audit") text.append(" ", codeWords("chunkpkt doctor"), " says why.");
  return text;
}

/** @type {(chunk: Chunk, dimension: Dimension) => Content[]} */
function aboutChunk(chunk, dimension) {
  /** @param {Player} player */
  const saved = ({ name, x, y, z }) => element("p", "", element("strong", "", name), ` is saved at ${x} ${y} ${z}.`);
  const places = [...(chunk.places ?? [])];
  const reasons = folded(element("div", ""), places, LISTED_REASONS, (entry) => reason(...entry));
  const unlisted = chunk.codes.map((code) => pastTheBound(chunk, dimension, code));
  return [
    element("h3", "", `Chunk ${chunk.x},${chunk.z}`),
    element("div", "figures", figures(chunk)),
    directions(chunk, dimension),
    folded(element("div", ""), chunk.players ?? [], PANEL_ITEMS, saved),
    element("div", "reasons", reasons, ...unlisted),
  ];
}

/** @type {(dimension: Dimension) => Content[]} */
function aboutDimension({ name, sky, chunks }) {
  const read = chunks.filter((chunk) => chunk.state === "read").length;
  const facts = `${count(read, "chunk")} read.${sky ? ` Sky: ${sky}.` : ""}`;
  const hint = "Click or tap a chunk to see its details. Drag to pan, and pinch or scroll with Ctrl held to "
    + "zoom. The arrow keys move the selection.";
  const ofFiles = data.findings.flatMap((finding) =>
    finding.places.filter((place) => place.dimension === name && place.file && !place.chunk).map((place) => ({ finding, place })));
  return [
    element("h3", "", name),
    element("p", "", facts),
    chunks.length ? element("p", "hint", hint) : "",
    folded(element("div", ""), ofFiles, PANEL_ITEMS, ({ finding, place }) => reason(finding, [place])),
  ];
}
