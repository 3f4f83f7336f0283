// The view as the address holds it, so that it can be linked to and outlasts a reload.
/* global dimensions, element */
/* exported parseAddress, saveAddress, addStep, wasSavedHere, mapLink */

/**
 * What is missing takes its default. An address can be typed, so any part may name nothing.
 * @typedef {object} View
 * @property {string} [dimension]
 * @property {string} [measure]
 * @property {string} [mark] The code whose chunks are marked, or `none`.
 * @property {string} [gaps] `open`, or else they are closed.
 * @property {string} [chunk] The selection, as `X,Z`.
 * @property {number | "fit"} [zoom] Pixels to a chunk, or `fit` for the whole map. Without it, the
 *   map closes in on the selection, if there is one.
 * @property {number[]} [centre] In chunk coordinates, which hold in a window of any size.
 */

// Browsers refuse an address that changes with every frame of a drag.
const SAVE_INTERVAL_MS = 150;
let lastSaved = -Infinity, saveTimer = 0;

/** @type {(hash: string) => View} */
function parseAddress(hash) {
  const { zoom, centre, ...names } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const [scale, point] = [Number(zoom), (centre ?? "").split(",").map(Number)];
  const hasCamera = scale > 0 && point.length === 2 && point.every(Number.isFinite);
  if (zoom === "fit") return { ...names, zoom };
  return hasCamera ? { ...names, zoom: scale, centre: point } : names;
}

/** @param {View} view */
function formatAddress(view) {
  const fields = Object.entries(view).filter(([, value]) => value);
  const query = new URLSearchParams(fields.map(([name, value]) => [name, String(value)]));
  return `#${query.toString().replaceAll("%2C", ",")}`;
}

/** Whether this page wrote the address, in a window this wide. If not, someone linked to it. */
const wasSavedHere = () => history.state?.width === innerWidth;

/**
 * Saves the view that the reader leaves, with the link or the control that they left it by, and
 * starts another.
 * @type {(view: View, leftBy: { section: string, index: number } | { control: string }) => void}
 */
function addStep(view, leftBy) {
  clearTimeout(saveTimer);
  history.replaceState({ width: innerWidth, leftBy }, "", formatAddress(view));
  history.pushState({ width: innerWidth }, "");
}

/**
 * Adds no step to the history.
 * @param {() => View} currentView
 */
function saveAddress(currentView) {
  const save = () => {
    lastSaved = performance.now();
    history.replaceState({ width: innerWidth }, "", formatAddress(currentView()));
  };
  const wait = lastSaved + SAVE_INTERVAL_MS - performance.now();
  clearTimeout(saveTimer);
  if (wait > 0) saveTimer = setTimeout(save, wait);
  else save();
}

/**
 * A link to a dimension or one of its chunks, or plain text if the map does not have it.
 * @type {(label: string, dimension?: string | null, chunk?: ChunkPos) => Content}
 */
function mapLink(label, dimension, chunk) {
  if (!dimension || !dimensions.has(dimension)) return label;
  const href = formatAddress({ dimension, chunk: chunk && `${chunk.x},${chunk.z}` });
  return Object.assign(element("a", "place", label), { href });
}
