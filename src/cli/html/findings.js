// The findings and the players, as lists that link to the map.
/* global data, LEVELS, byId, chunkOf, count, element, folded, mapLink, row */
/* global codeWords, mendOf */
/* exported findingsByCode, levelOf, blockLabel, fileLabel, prose, showFindings, showPlayers */

const LISTED_FINDINGS = 5;
const LISTED_PLAYERS = 10;

/** @type {(findings: Finding[], keyOf: (finding: Finding) => string) => Map<string, Finding[]>} */
function grouped(findings, keyOf) {
  const groups = new Map(findings.map((finding) => [keyOf(finding), /** @type {Finding[]} */ ([])]));
  for (const finding of findings) groups.get(keyOf(finding))?.push(finding);
  return groups;
}

const findingsByCode = grouped(data.findings, ({ code }) => code);

/**
 * The worst level among a chunk's findings of some codes. One code can have several levels, so
 * the findings that name the chunk decide, where the page holds any.
 * @type {(chunk: Chunk, codes: string[]) => Level | undefined}
 */
function levelOf(chunk, codes) {
  const findings = codes.flatMap((code) => {
    const own = [...(chunk.places?.keys() ?? [])].filter((finding) => finding.code === code);
    return own.length ? own : (findingsByCode.get(code) ?? []).slice(0, 1);
  });
  return LEVELS.find((level) => findings.some((finding) => finding.level === level));
}

/** @param {BlockPos} block */
const blockLabel = ({ x, y, z }) => `block ${x} ${y} ${z}`;

/** @param {Place} place */
const fileLabel = ({ file = "", line }) => element("span", "file", line ? `${file}:${line}` : file);

/**
 * A message, whose commands are between backticks. A flag outside them is set as code too.
 * @type {(message: string, className?: string) => HTMLElement}
 */
function prose(message, className = "") {
  const parts = message.split(/(`[^`]+`|(?<=^| )--[a-z][a-z-]*)/);
  const content = parts.map((part, index) => (index % 2 ? codeWords(part.replaceAll("`", "")) : part));
  return element("p", className, ...content);
}

/** @param {Place} place */
function placeItem(place) {
  const { dimension, chunk, block, detail, file } = place;
  const label = [dimension, chunk && `chunk ${chunk.x},${chunk.z}`, block && blockLabel(block)].filter(Boolean).join(", ");
  const link = mapLink(label, dimension, chunk);
  return element("li", "", link, label && detail ? ": " : "", detail ?? "", file ? fileLabel(place) : "");
}

/** @param {Finding} finding */
function findingItem(finding) {
  const { message, places, count: all } = finding;
  const item = element("div", "item", prose(message), folded(element("ul", ""), places, data.listed_places, placeItem));
  if (places.length && all > places.length) {
    item.append(element("p", "hint", `And ${count(all - places.length, "place")} more, which this page does not hold.`));
  }
  item.append(...mendOf(finding));
  return item;
}

function showFindings() {
  for (const [heading, group] of grouped(data.findings, ({ level, code }) => `${level}: ${code}`)) {
    const items = folded(element("div", ""), group, LISTED_FINDINGS, findingItem);
    byId("findings").append(element("div", `finding ${group[0].level}`, element("h3", "", heading), items));
  }
  if (!data.findings.length) byId("findings").append("Nothing to report.");
}

/** @param {Player[]} players */
function showPlayers(players) {
  /** @param {Player} player */
  const line = (player) => row([
    mapLink(player.name, player.dimension, chunkOf(player)),
    player.dimension ?? `${player.dimension_id} (not read)`,
    `${player.x} ${player.y} ${player.z}`,
  ]);
  const table = element("table", "", row(["player", "dimension", "saved at"], "", "th"));
  const sorted = [...players].sort((a, b) => a.name.localeCompare(b.name));
  byId("players").append(folded(table, sorted, LISTED_PLAYERS, line));
  byId("players").hidden = !players.length;
}
