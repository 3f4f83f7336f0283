// Turns what a mouse or fingers do on a canvas into hovering, selecting, panning and zooming.
/* exported listenToPointers */

/**
 * Positions and distances are in the canvas's own pixels.
 * @typedef {object} PointerActions
 * @property {(x: number, y: number) => void} hover
 * @property {(x: number, y: number) => void} select
 * @property {(dx: number, dy: number, isModified: boolean) => void} pan Two fingers or Shift modify it.
 * @property {(factor: number, x: number, y: number) => void} zoom
 * @property {boolean} [wheelNeedsCtrl] If so, the wheel alone is left to scroll the page.
 *
 * @typedef {{ x: number, y: number }} Point
 */

// A press that moves no further than this many pixels is a click.
const CLICK_PIXELS = 4;

/**
 * The middle of the first two of `points`, and their distance, which is 0 for a single point.
 * @param {Iterable<Point>} points
 */
function middleAndSpread([first, second = first]) {
  const spread = Math.hypot(first.x - second.x, first.y - second.y);
  return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, spread };
}

/** @type {(canvas: HTMLElement, actions: PointerActions) => void} */
function listenToPointers(canvas, { hover, select, pan, zoom, wheelNeedsCtrl }) {
  /** @type {Map<number, Point>} The pointers that are down, by id. */
  const pressed = new Map();
  let isDragging = false;
  // A click's own coordinates are rounded to whole pixels, and a pointer's are not.
  let pressedAt = { x: 0, y: 0 };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pressedAt = { x: event.offsetX, y: event.offsetY };
    pressed.set(event.pointerId, pressedAt);
    isDragging = pressed.size > 1;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ pointerId, shiftKey, offsetX: x, offsetY: y }) => {
    if (!pressed.has(pointerId)) return hover(x, y);
    isDragging ||= Math.hypot(x - pressedAt.x, y - pressedAt.y) > CLICK_PIXELS;
    if (!isDragging) return;
    const before = middleAndSpread(pressed.values());
    pressed.set(pointerId, { x, y });
    const after = middleAndSpread(pressed.values());
    pan(after.x - before.x, after.y - before.y, shiftKey || pressed.size > 1);
    if (before.spread && after.spread) zoom(after.spread / before.spread, after.x, after.y);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    canvas.addEventListener(type, (event) => pressed.delete(event.pointerId));
  }
  canvas.addEventListener("contextmenu", () => pressed.clear());
  canvas.addEventListener("click", () => {
    if (!isDragging) select(pressedAt.x, pressedAt.y);
  });
  canvas.addEventListener("wheel", (event) => {
    // A pinch on a touchpad arrives as the wheel with Ctrl.
    if (wheelNeedsCtrl && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.1 : 0.003)), event.offsetX, event.offsetY);
  }, { passive: false });
}
