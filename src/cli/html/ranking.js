// A dimension's chunks by one measure: the range of its values, and the heaviest.
/* global element, mapLink, row */
/* exported rank, rankingTable */

/** @typedef {{ chunk: Chunk, value: number }} Ranked */

const RANKED_CHUNKS = 5;

/**
 * The chunks that were measured, heaviest first.
 * @type {(chunks: Chunk[], measure: Measure) => Ranked[]}
 */
function rank(chunks, { of }) {
  const measured = chunks.filter((chunk) => of(chunk) !== undefined);
  return measured.map((chunk) => ({ chunk, value: of(chunk) ?? 0 })).sort((a, b) => b.value - a.value);
}

/**
 * A sentence takes its place where no chunk outweighs another.
 * @type {(ranked: Ranked[], measure: Measure, dimension: string) => HTMLElement}
 */
function rankingTable(ranked, { name, format }, dimension) {
  const [most, least] = [ranked[0]?.value, ranked.at(-1)?.value];
  if (!most) return element("p", "hint", `Nothing to rank: no chunk here has any ${name}.`);
  if (most === least && ranked.length > 1) return element("p", "hint", `Nothing to rank: every chunk here has ${format(most)} ${name}.`);
  const heaviest = ranked.slice(0, RANKED_CHUNKS).filter(({ value }) => value > 0);
  const rows = heaviest.map(({ chunk, value }) => row([mapLink(`${chunk.x},${chunk.z}`, dimension, chunk), format(value)]));
  return element("table", "", row(["chunk", name], "", "th"), ...rows);
}
