// Paints one block as the camera sees it, and keeps the picture for the other blocks like it.
/* global ALL_SIDES, Camera, NORMALS, SIDES, colourOf, cross, dot, isSmall, normalOf, scaled */
/* exported Sprites, icon, MARKS */

/** @typedef {CanvasRenderingContext2D} Pen */

const PAINT = {
  wood: "#e0a857", woodInside: "#8d6230", woodEdge: "#4d3212", cover: "#27b9b0", coverEdge: "#0d6d68",
  motor: "#3f74e0", workingFace: "#ffd23f", breaker: "#59626f", teeth: "#eef1f5", diamond: "#62f0ff", dark: "#1d232b",
};
const MARKS = {
  obstacles: { colour: "#f5304f", symbol: "\u00d7" },
  unknown: { colour: "#a862f0", symbol: "?" },
  crushed: { colour: "#ff8517", symbol: "!" },
};
// How much each side is darkened, as if the light came from above and the south.
const SHADES = [0.45, 0, 0.22, 0.17, 0.36, 0.34];
// A block is never wider on the screen than its diagonal, with a little room for its outline.
const SPRITE_BLOCKS = 1.8;
const TERRAIN_DIMMING = 0.5;

// A side is painted in a square from -0.5 to 0.5, and these shapes point up in it.
const SQUARE = new Path2D("M-.5-.5h1v1h-1z");
const BEAMS = new Path2D("M-.5-.5h1v1h-1z M-.37-.37v.665l.665-.665z M.37.37v-.665l-.665.665z");
const PLATE = new Path2D("M-.41-.41h.82v.82h-.82z");
const BAND = new Path2D("M-.5-.5h1v.17h-1z");
const ARROW = new Path2D("M0-.3l.26.3h-.16v.28h-.2v-.28h-.16z");
const TEETH = new Path2D("M-.5-.1l.167-.38.167.38.166-.38.167.38.167-.38.166.38v.12h-1z");
const CUTTER = new Path2D("M0-.4l.08.21.2-.09-.09.2.21.08-.21.08.09.2-.2-.09-.08.21-.08-.21-.2.09.09-.2-.21-.08.21-.08-.09-.2.2.09z");
const CRACKS = new Path2D("M-.4-.3l.25.1.13.2.24-.08.18-.25M-.02 0l-.1.2.07.22M.22-.08l.04.25.16.12M-.12.2l-.26.06");

/** Paints the sides of one block, around the pen's origin. */
class BlockPainter {
  /**
   * @param {Pen} pen
   * @param {Camera} camera
   */
  constructor(pen, camera) {
    this.pen = pen;
    this.camera = camera;
  }

  /**
   * @param {Kind} kind
   * @param {Role} role
   * @param {number} sides
   */
  paint(kind, role, sides) {
    const drawn = [0, 1, 2, 3, 4, 5].filter((side) => sides & (1 << side));
    /** @param {number} side */
    const facing = (side) => dot(NORMALS[side], this.camera.toViewer);
    const front = drawn.filter((side) => facing(side) > 1e-6);
    const { part } = kind;
    if (role === "broken") {
      for (const side of front) this.brokenSide(side, kind);
    } else if (role === "crushed" || role === "unknown" || role === "obstacles") {
      for (const side of front) this.markedSide(side, MARKS[role]);
    } else if (part?.type === "frame") {
      for (const side of drawn.filter((side) => facing(side) < -1e-6)) this.frameSide(side, part.covers, PAINT.woodInside);
      for (const side of front) this.frameSide(side, part.covers, PAINT.wood);
    } else if (part) {
      for (const side of front) this.deviceSide(side, part);
    } else {
      for (const side of front) this.fill(side, SQUARE, colourOf(kind), { edge: role === "machine" ? "#0009" : "#0005", size: isSmall(kind) ? 0.4 : 1 });
    }
  }

  /**
   * @param {number} side
   * @param {Side[]} covers
   * @param {string} wood
   */
  frameSide(side, covers, wood) {
    this.fill(side, BEAMS, wood, { edge: PAINT.woodEdge });
    if (covers.includes(SIDES[side])) this.fill(side, PLATE, PAINT.cover, { edge: PAINT.coverEdge });
  }

  /**
   * The working face is often hidden, so the sides around it point to it too.
   * @param {number} side
   * @param {Exclude<Part, { type: "frame" }>} part
   */
  deviceSide(side, part) {
    const face = normalOf(part.face);
    const [isFace, isBesideFace] = [SIDES[side] === part.face, dot(face, NORMALS[side]) === 0];
    if (part.type === "breaker") {
      const teeth = part.is_diamond ? PAINT.diamond : PAINT.teeth;
      this.fill(side, SQUARE, isFace ? PAINT.dark : PAINT.breaker, { edge: "#000" });
      if (isFace) this.fill(side, CUTTER, teeth);
      if (isBesideFace) this.fill(side, TEETH, teeth, { up: face });
      return;
    }
    this.fill(side, SQUARE, isFace ? PAINT.workingFace : PAINT.motor, { edge: PAINT.dark });
    if (isBesideFace) this.fill(side, BAND, PAINT.workingFace, { up: face, edge: PAINT.dark });
    const direction = part.type === "motor" ? normalOf(part.direction) : face;
    if (dot(direction, NORMALS[side]) === 0) this.fill(side, ARROW, isFace ? PAINT.dark : "#fff", { up: direction });
  }

  /**
   * @param {number} side
   * @param {{ colour: string, symbol: string }} mark
   */
  markedSide(side, { colour, symbol }) {
    this.fill(side, SQUARE, colour, { edge: "#0009" });
    this.onSide(side, {}, (pen) => {
      // Browsers do not draw a font that is less than a pixel high, however it is scaled.
      pen.scale(0.01, 0.01);
      Object.assign(pen, { font: "bold 72px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#fff" });
      pen.fillText(symbol, 0, 4);
    });
  }

  /**
   * @param {number} side
   * @param {Kind} kind
   */
  brokenSide(side, kind) {
    this.pen.globalAlpha = 0.3;
    this.fill(side, SQUARE, colourOf(kind), { size: 0.86 });
    this.pen.globalAlpha = 1;
    this.onSide(side, { size: 0.86 }, (pen) => {
      Object.assign(pen, { strokeStyle: MARKS.crushed.colour, lineWidth: 0.035, lineJoin: "round" });
      pen.stroke(SQUARE);
      pen.stroke(CRACKS);
    });
  }

  /**
   * @param {number} side
   * @param {Path2D} shape
   * @param {string} colour
   * @param {{ up?: Vector, size?: number, edge?: string }} options
   */
  fill(side, shape, colour, options = {}) {
    this.onSide(side, options, (pen) => {
      for (const style of [colour, `rgb(8 12 32 / ${SHADES[side]})`]) {
        pen.fillStyle = style;
        pen.fill(shape, "evenodd");
      }
      if (!options.edge) return;
      Object.assign(pen, { strokeStyle: options.edge, lineWidth: Math.min(0.025, 1.2 / this.camera.scale), lineJoin: "round" });
      pen.stroke(shape);
    });
  }

  /**
   * Calls `paint` with the pen set to one side of a cube of `size`, so that shapes point along `up`.
   * @param {number} side
   * @param {{ up?: Vector, size?: number }} options
   * @param {(pen: Pen) => void} paint
   */
  onSide(side, { up = side < 2 ? [0, 0, -1] : [0, 1, 0], size = 1 }, paint) {
    const { pen, camera } = this;
    const [normal, down] = [NORMALS[side], scaled(up, -size)];
    pen.save();
    pen.transform(...camera.project(cross(normal, down)), ...camera.project(down), ...camera.project(scaled(normal, size / 2)));
    paint(pen);
    pen.restore();
  }
}

/**
 * Makes `canvas` a picture of one block, with `density` of its pixels to each of the camera's.
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {number} density
 * @param {Parameters<BlockPainter["paint"]>} block
 */
function paintBlock(canvas, camera, density, ...block) {
  const half = Math.ceil((SPRITE_BLOCKS / 2) * camera.scale * density);
  canvas.width = canvas.height = 2 * half;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.setTransform(density, 0, 0, density, half, half);
  new BlockPainter(pen, camera).paint(...block);
  return canvas;
}

/** The pictures of blocks. Each is painted again when it is wanted for another camera. */
class Sprites {
  constructor() {
    /** @type {Map<Kind, Record<string, { canvas: HTMLCanvasElement, camera?: Camera }[]>>} */
    this.byKind = new Map();
    /** Terrain is dimmed towards the colour of the background. */
    this.veil = getComputedStyle(document.body).getPropertyValue("--sky");
  }

  /**
   * @param {Item} item
   * @param {Camera} camera
   */
  get({ block: { kind }, role, sides }, camera) {
    const byRole = this.byKind.get(kind) ?? {};
    this.byKind.set(kind, byRole);
    const sprite = ((byRole[role] ??= [])[sides] ??= { canvas: document.createElement("canvas") });
    if (sprite.camera !== camera) {
      paintBlock(sprite.canvas, camera, devicePixelRatio, kind, role, sides);
      if (role === "terrain") this.dim(sprite.canvas);
      sprite.camera = camera;
    }
    return sprite.canvas;
  }

  /** @param {HTMLCanvasElement} canvas */
  dim(canvas) {
    const pen = /** @type {Pen} */ (canvas.getContext("2d"));
    pen.resetTransform();
    Object.assign(pen, { globalCompositeOperation: "source-atop", globalAlpha: TERRAIN_DIMMING, fillStyle: this.veil });
    pen.fillRect(0, 0, canvas.width, canvas.height);
  }
}

/**
 * A small picture of a block, to go beside text.
 * @param {Kind} kind
 * @param {Role} role
 */
function icon(kind, role) {
  const canvas = Object.assign(document.createElement("canvas"), { className: "icon" });
  return paintBlock(canvas, new Camera(0.6, 0.5, 15.5), 2 * devicePixelRatio, kind, role, ALL_SIDES);
}
