// What the map can be coloured by, and chunks ranked by.
/* global data, number */
/* exported measures */

/**
 * @typedef {object} Measure
 * @property {string} key Its name in the address.
 * @property {string} name With its unit, unless `format` adds that.
 * @property {(chunk: Chunk) => number | undefined} of Undefined where it was not measured.
 * @property {(value: number) => string} format
 * @property {boolean} isLog Whether it spans orders of magnitude.
 */

/** @type {Record<string, string>} */
const WEIGHT_NAMES = {
  "payload": "payload bytes",
  "stored": "stored bytes",
  "tile-entities": "tile entities",
  "entities": "entities",
  "items": "dropped items",
  "ticks": "pending ticks",
  "inhabited": "time inhabited",
};

/**
 * The game runs 20 ticks a second.
 * @param {number} ticks
 */
function gameTime(ticks) {
  const seconds = ticks / 20;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return seconds < 3600 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @type {(key: string, index: number) => Measure} */
function weightMeasure(key, index) {
  /** @param {Chunk} chunk */
  const isMeasured = (chunk) => (key === "payload" ? chunk.lengths.length > 0 : chunk.state === "read");
  return {
    key,
    name: WEIGHT_NAMES[key],
    of: (chunk) => (isMeasured(chunk) ? chunk.figures[index] : undefined),
    format: key === "inhabited" ? gameTime : number,
    isLog: key !== "payload",
  };
}

/** @type {(handler: Handler, index: number) => Measure} */
function handlerMeasure({ name }, index) {
  return { key: `handler:${name}`, name: `${name} bytes`, of: (chunk) => chunk.lengths[index], format: number, isLog: false };
}

const measures = [...data.chunks.weights.map(weightMeasure), ...(data.usage?.handlers ?? []).map(handlerMeasure)];
