// What mod.rs wrote, unpacked: each dimension's chunks, with their findings and players.
/* global byId */
/* exported data, dimensions, LEVELS, chunkOf */

/**
 * @typedef {"error" | "warning" | "note"} Level
 * @typedef {{ x: number, z: number }} ChunkPos
 * @typedef {{ x: number, y: number, z: number }} BlockPos
 * @typedef {{ dimension?: string, file?: string, line?: number, chunk?: ChunkPos, block?: BlockPos, detail?: string }} Place
 * @typedef {{ code: string, level: Level, message: string, count: number, places: Place[], effect?: string,
 *   command?: string }} Finding
 * @typedef {BlockPos & { name: string, dimension: string | null, dimension_id: number }} Player
 * @typedef {{ budget: number, peak_bytes: number, peak_chunk?: ChunkPos & { dimension: string } | null }} Peak
 * @typedef {Peak & { name: string, bytes: number }} Handler
 * @typedef {Peak & { chunks: number, handlers: Handler[], payload_bytes: number, framing_bytes: number,
 *   framing_budget: number, worst_case_bytes: number }} Usage
 * @typedef {{ needs_backup: boolean, without_backup: string[], is_zipped: boolean, check_again: string }} Steps
 *
 * @typedef {object} Data
 * @property {"audit" | "doctor"} command
 * @property {string} title
 * @property {string} summary
 * @property {Steps | null} steps
 * @property {Finding[]} findings
 * @property {number} listed_places
 * @property {string} verdict
 * @property {{ name: string, option: string, view_distance: number, roof: number | null, harmful: ChunkPos[] }[]} dimensions
 * @property {{ numbers: number[][], codes: string[][], shapes: [number, number[]][], weights: string[] }} chunks
 * @property {Usage} [usage]
 * @property {string[]} [skies]
 * @property {Player[]} [players]
 * @property {string | null} [command_for_all]
 *
 * @typedef {object} Chunk
 * @property {number} x
 * @property {number} z
 * @property {"read" | "unreadable" | "absent"} state An absent one is on the map for a player or a finding there.
 * @property {number} surface Below 0 where there is no ground.
 * @property {number[]} figures One for each of the data's `weights`.
 * @property {number} payload 0 unless it was encoded.
 * @property {number[]} lengths Each handler's part of the payload.
 * @property {string[]} codes Complete, unlike `places`.
 * @property {Map<Finding, Place[]>} [places]
 * @property {Player[]} [players]
 *
 * @typedef {object} Dimension
 * @property {string} name
 * @property {string} option The option that selects it, quoted for a shell.
 * @property {number | null} roof The height from which a player is on top of it, as in the Nether.
 * @property {string} [sky]
 * @property {Chunk[]} chunks
 * @property {Map<string, Chunk>} byPosition
 * @property {number} view_distance In chunks.
 * @property {ChunkPos[]} harmful The chunks that do harm when a player comes within view.
 */

/** @type {Level[]} */
const LEVELS = ["error", "warning", "note"];
// The numbers that come before a chunk's figures; chunks.rs lists them.
const FIXED_NUMBERS = 5;

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @param {BlockPos} block */
const chunkOf = (block) => ({ x: block.x >> 4, z: block.z >> 4 });

/** @type {(numbers: number[]) => Chunk} */
function unpack([x, z, surface, codes, shape, ...figures]) {
  const [payload, lengths] = data.chunks.shapes[shape] ?? [0, []];
  const state = shape < 0 ? "unreadable" : "read";
  return { x, z, state, surface, figures, payload, lengths, codes: data.chunks.codes[codes] };
}

/** @type {(dimension: Data["dimensions"][number], index: number) => Dimension} */
function readDimension(dimension, index) {
  const numbers = data.chunks.numbers[index], size = FIXED_NUMBERS + data.chunks.weights.length;
  const chunks = Array.from({ length: numbers.length / size }, (_, at) => unpack(numbers.slice(size * at, size * (at + 1))));
  const byPosition = new Map(chunks.map((chunk) => [`${chunk.x},${chunk.z}`, chunk]));
  return { ...dimension, sky: data.skies?.[index], chunks, byPosition };
}

const dimensions = new Map(data.dimensions.map(readDimension).map((one) => [one.name, one]));

/** @type {(name: string | null | undefined, position: ChunkPos) => Chunk | undefined} */
function findOrAdd(name, { x, z }) {
  const dimension = dimensions.get(name ?? ""), key = `${x},${z}`;
  if (dimension && !dimension.byPosition.has(key)) {
    /** @type {Chunk} */
    const chunk = { x, z, state: "absent", surface: -1, figures: [], payload: 0, lengths: [], codes: [] };
    dimension.chunks.push(chunk);
    dimension.byPosition.set(key, chunk);
  }
  return dimension?.byPosition.get(key);
}

for (const finding of data.findings) {
  for (const place of finding.places) {
    const chunk = place.chunk && findOrAdd(place.dimension, place.chunk);
    if (!chunk) continue;
    chunk.places ??= new Map();
    if (!chunk.places.has(finding)) chunk.places.set(finding, []);
    chunk.places.get(finding)?.push(place);
    if (!chunk.codes.includes(finding.code)) chunk.codes = [...chunk.codes, finding.code];
  }
}

for (const player of data.players ?? []) {
  const chunk = findOrAdd(player.dimension, chunkOf(player));
  if (chunk) (chunk.players ??= []).push(player);
}
