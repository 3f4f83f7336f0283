// Markers for findings and players. They keep their size at any zoom, so none is lost on a large map.
/* exported Markers */

/**
 * @typedef {{ chunk: Chunk, kind: Level | "player" }} Mark
 * @typedef {Mark & { x: number, y: number, radius: number }} Marker
 * @typedef {{ pointOf: (chunk: Chunk) => number[], scale: number, canvas: HTMLCanvasElement }} Camera
 */

// The topmost first.
const LAYERS = ["error", "player", "warning", "note"];
const MARKER_RADIUS = 6;
// With more marks of one level in view, they are drawn smaller, to leave the map's colours to be seen.
const CROWD = 40;
const CROWDED_RADIUS = 3.5;
// No two markers of a kind are closer than this many pixels.
const SPACING = 10;
// A player's marker stands on its chunk, clear of a finding's.
const PLAYER_LIFT = 9;

/**
 * Markers for marks of one kind: those in view, without any that an earlier one would touch.
 * @type {(marks: Mark[], camera: Camera) => Marker[]}
 */
function spread(marks, camera) {
  const { clientWidth: width, clientHeight: height } = camera.canvas;
  const inView = marks.filter(({ chunk }) => {
    const [x, y] = camera.pointOf(chunk);
    return x >= 0 && y >= 0 && x <= width && y <= height;
  });
  const isCrowded = inView.length > CROWD && camera.scale < 4 * MARKER_RADIUS;
  const radius = isCrowded ? CROWDED_RADIUS : MARKER_RADIUS;
  // The marker in each square of the canvas, so that only the squares around a mark are searched.
  /** @type {Map<number, Marker>} */
  const squares = new Map();
  const around = [-width, 0, width].flatMap((row) => [row - 1, row, row + 1]);
  for (const mark of inView) {
    const [x, middle] = camera.pointOf(mark.chunk), y = mark.kind === "player" ? middle - PLAYER_LIFT : middle;
    const square = Math.floor(y / SPACING) * width + Math.floor(x / SPACING);
    /** @param {Marker} [other] */
    const touches = (other) => other && Math.abs(other.x - x) < SPACING && Math.abs(other.y - y) < SPACING;
    if (!around.some((step) => touches(squares.get(square + step)))) squares.set(square, { ...mark, x, y, radius });
  }
  return [...squares.values()];
}

/**
 * Each kind has a shape of its own, for readers who cannot tell the colours apart.
 * @type {(pen: CanvasRenderingContext2D, marker: Marker) => void}
 */
function trace(pen, { kind, x, y, radius: r }) {
  pen.beginPath();
  if (kind === "error") pen.arc(x, y, r, 0, 2 * Math.PI);
  if (kind === "note") pen.rect(x - r / 2, y - r / 2, r, r);
  if (kind === "warning") [[0, -r], [r, 0], [0, r], [-r, 0]].forEach(([dx, dy]) => pen.lineTo(x + dx, y + dy));
  if (kind === "player") [[-r, -r], [r, -r], [0, r]].forEach(([dx, dy]) => pen.lineTo(x + dx, y + dy));
  pen.closePath();
}

class Markers {
  /** @param {Mark[]} marks */
  constructor(marks) {
    this.layers = LAYERS.map((layer) => marks.filter(({ kind }) => kind === layer));
    /** @type {Marker[]} The topmost first. */
    this.drawn = [];
  }

  /** @type {(pen: CanvasRenderingContext2D, colour: (name: string) => string, camera: Camera) => void} */
  draw(pen, colour, camera) {
    this.drawn = this.layers.flatMap((marks) => spread(marks, camera));
    Object.assign(pen, { strokeStyle: colour("--mark-edge"), lineWidth: 2, lineJoin: "round" });
    for (const marker of [...this.drawn].reverse()) {
      trace(pen, marker);
      pen.fillStyle = colour(`--mark-${marker.kind}`);
      pen.stroke();
      pen.fill();
    }
    this.drawNames(pen, colour, this.drawn.filter(({ kind }) => kind === "player"));
  }

  /** @type {(pen: CanvasRenderingContext2D, colour: (name: string) => string, players: Marker[]) => void} */
  drawNames(pen, colour, players) {
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "bottom", lineWidth: 3 });
    pen.fillStyle = colour("--mark-player");
    /** @type {{ x: number, y: number, width: number }[]} */
    const written = [];
    for (const { chunk: { players: [first, ...others] = [] }, x, y } of players) {
      const label = first.name.slice(0, 16) + (others.length ? ` +${others.length}` : "");
      const { width } = pen.measureText(label);
      if (written.some((other) => Math.abs(other.y - y) < 28 && Math.abs(other.x - x) < (other.width + width) / 2 + 8)) continue;
      written.push({ x, y, width });
      pen.strokeText(label, x, y - MARKER_RADIUS - 2);
      pen.fillText(label, x, y - MARKER_RADIUS - 2);
    }
    pen.textAlign = "start";
  }

  /** @type {(x: number, y: number) => Chunk | undefined} */
  chunkAt(x, y) {
    return this.drawn.find((marker) => Math.hypot(marker.x - x, marker.y - y) <= marker.radius + 1)?.chunk;
  }
}
