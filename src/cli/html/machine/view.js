// Draws a scene on the canvas, from the back to the front, and finds the block under a pointer.
/* global Camera, MARKS, NORMALS, Sprites, dot, minus, scaled */
/* exported View */

const FIRST_YAW = 0.55;
const FIRST_PITCH = 0.5;
// The length of a block's edge on the screen, in pixels.
const SMALLEST_SCALE = 0.2;
const LARGEST_SCALE = 220;
const LARGEST_FIRST_SCALE = 76;
const CUT_TERRAIN_OPACITY = 0.2;
// The grid under the machine reaches this many cells past it.
const GRID_MARGIN = 5;
const CHAIN_COLOUR = "#4cf58f";

class View {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, scene) {
    this.canvas = canvas;
    this.pen = /** @type {Pen} */ (canvas.getContext("2d"));
    this.sprites = new Sprites();
    this.scene = scene;
    /** How much of the step's move has been made, from 0 to 1. */
    this.progress = 0;
    /** @type {Block[]} The selected block comes last, after the chain that holds it. */
    this.chain = [];
    this.camera = new Camera(FIRST_YAW, FIRST_PITCH, 1);
    /** How far the middle of the machine is from that of the canvas, in pixels. */
    this.offset = { x: 0, y: 0 };
    this.isDrawPending = false;
    this.fit();
    new ResizeObserver(() => this.redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.sprites = new Sprites();
      this.redraw();
    });
  }

  /** Shows the whole machine from this direction. */
  fit(yaw = FIRST_YAW, pitch = FIRST_PITCH) {
    const { right, down } = new Camera(yaw, pitch, 1);
    const size = minus(this.scene.box.high, this.scene.box.low);
    /** @param {Vector} along */
    const span = (along) => size.reduce((sum, cells, axis) => sum + (cells * 1.04 + 4.4) * Math.abs(along[axis]), 0);
    const scale = Math.min(this.canvas.clientWidth / span(right), this.canvas.clientHeight / span(down), LARGEST_FIRST_SCALE);
    this.camera = new Camera(yaw, pitch, Math.max(scale, SMALLEST_SCALE));
    this.offset = { x: 0, y: 0 };
    this.redraw();
  }

  /**
   * Turns about the middle of the machine.
   * @param {number} yaw
   * @param {number} pitch
   */
  turn(yaw, pitch) {
    const before = this.camera;
    const newPitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, before.pitch + pitch));
    this.camera = new Camera(before.yaw + yaw, newPitch, before.scale);
    this.redraw();
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  shift(dx, dy) {
    this.offset = { x: this.offset.x + dx, y: this.offset.y + dy };
    this.redraw();
  }

  /**
   * What is at `x`, `y` stays there.
   * @param {number} factor
   */
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const { yaw, pitch, scale } = this.camera;
    this.camera = new Camera(yaw, pitch, Math.max(SMALLEST_SCALE, Math.min(LARGEST_SCALE, scale * factor)));
    const growth = this.camera.scale / scale - 1;
    const [originX, originY] = this.origin();
    this.shift((originX - x) * growth, (originY - y) * growth);
  }

  /** Where the middle of the machine is drawn. */
  origin() {
    return [this.canvas.clientWidth / 2 + this.offset.x, this.canvas.clientHeight / 2 + this.offset.y];
  }

  /** A function that says where a position is on the canvas. */
  projection() {
    const [[originX, originY], centre] = [this.origin(), this.scene.centre(this.progress)];
    /** @type {(pos: Vector) => [number, number]} */
    return (pos) => {
      const [x, y] = this.camera.project(minus(pos, centre));
      return [originX + x, originY + y];
    };
  }

  /** @param {Block} block */
  placeOf(block) {
    return this.scene.placeOf(block, this.scene.moves(block) ? this.progress : 0);
  }

  /**
   * Shifts the view to `block`, if that is out of sight.
   * @param {Block} block
   */
  reveal(block) {
    const [x, y] = this.projection()(this.placeOf(block));
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (x < 0 || y < 0 || x > width || y > height) this.shift(width / 2 - x, height / 2 - y);
  }

  /**
   * The block at a point of the canvas. The machine comes before what is broken, and that before terrain.
   * @param {number} x
   * @param {number} y
   */
  pick(x, y) {
    const [originX, originY] = this.origin();
    const point = minus(this.scene.centre(this.progress), this.camera.unproject(originX - x, originY - y));
    const hits = this.items().flatMap(({ block, role }) => {
      const pos = this.placeOf(block);
      const hit = this.camera.depthOfCell(point, pos);
      return hit === null ? [] : [{ block, depth: hit, faintness: ["broken", "terrain", "cut"].indexOf(role) }];
    });
    hits.sort((a, b) => a.faintness - b.faintness || b.depth - a.depth);
    return hits.at(0)?.block ?? null;
  }

  items() {
    this.scene.turnTo(this.camera.toViewer);
    return this.scene.items;
  }

  redraw() {
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    requestAnimationFrame(() => {
      if (this.isDrawPending) this.draw();
    });
  }

  draw() {
    this.isDrawPending = false;
    const { canvas, pen } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((pixels) => Math.round(pixels * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [ink, project] = [getComputedStyle(canvas).color, this.projection()];
    if (!this.items().some((item) => item.role === "terrain")) this.drawGrid(project, ink);
    this.drawBlocks(project);
    this.drawHighlights(project);
    this.drawCompass(ink);
  }

  /**
   * Without terrain, only the grid shows that the machine travels.
   * @param {(pos: Vector) => [number, number]} project
   * @param {string} ink
   */
  drawGrid(project, ink) {
    const { pen } = this;
    const { low, high } = this.scene.box;
    if (this.camera.scale < 6) return;
    const margin = GRID_MARGIN + 0.5;
    const [west, east, north, south, y] = [low[0] - margin, high[0] + margin, low[2] - margin, high[2] + margin, low[1] - 0.5];
    pen.beginPath();
    for (let x = west + 1; x < east; x++) this.trace([project([x, y, north]), project([x, y, south])]);
    for (let z = north + 1; z < south; z++) this.trace([project([west, y, z]), project([east, y, z])]);
    Object.assign(pen, { strokeStyle: ink, globalAlpha: 0.22 });
    pen.stroke();
  }

  /** @param {(pos: Vector) => [number, number]} project */
  drawBlocks(project) {
    const { pen, camera, scene, progress, canvas } = this;
    /** @param {Item} item */
    const placeOf = (item) => (item.moves ? scene.placeOf(item.block, progress) : item.block.pos);
    for (const item of scene.items) item.depth = dot(placeOf(item), camera.toViewer);
    // Terrain comes first, so that not even a trace of it lies over the machine.
    /** @param {Item} item */
    const rank = (item) => Number(item.role !== "terrain" && item.role !== "cut");
    scene.items.sort((a, b) => rank(a) - rank(b) || a.depth - b.depth);

    pen.save();
    pen.resetTransform();
    const [density, width, height, reach] = [devicePixelRatio, canvas.clientWidth, canvas.clientHeight, camera.scale];
    for (const item of scene.items) {
      const [x, y] = project(placeOf(item));
      if (x < -reach || y < -reach || x > width + reach || y > height + reach) continue;
      const sprite = this.sprites.get(item, camera);
      pen.globalAlpha = this.opacityOf(item);
      pen.drawImage(sprite, Math.round(x * density - sprite.width / 2), Math.round(y * density - sprite.height / 2));
    }
    pen.restore();
  }

  /** @param {Item} item */
  opacityOf({ role }) {
    if (role === "broken" || role === "crushed") return Math.max(0, 1 - 2.5 * this.progress);
    return role === "cut" ? CUT_TERRAIN_OPACITY : 1;
  }

  /**
   * Outlines are drawn over everything, so that what they mark cannot be hidden.
   * @param {(pos: Vector) => [number, number]} project
   */
  drawHighlights(project) {
    const { pen } = this;
    Object.assign(pen, { globalAlpha: 1, lineJoin: "round", lineCap: "round" });
    for (const role of /** @type {const} */ (["crushed", "unknown", "obstacles"])) {
      if (this.progress > 0) break;
      pen.beginPath();
      for (const item of this.scene.items) {
        if (item.role === role) this.traceOutline(project(item.block.pos));
      }
      Object.assign(pen, { strokeStyle: MARKS[role].colour, lineWidth: 2 });
      pen.stroke();
    }

    const points = this.chain.map((block) => project(this.placeOf(block)));
    const selected = points.at(-1);
    if (!selected) return;
    pen.beginPath();
    this.trace(points);
    for (const [x, y] of points.length > 1 && this.camera.scale > 12 ? points : []) {
      pen.moveTo(x + 2.5, y);
      pen.arc(x, y, 2.5, 0, 2 * Math.PI);
    }
    this.strokeWithEdge(CHAIN_COLOUR);
    pen.beginPath();
    this.traceOutline(selected);
    this.strokeWithEdge("#fff");
  }

  /**
   * Strokes the path so that it shows on any background.
   * @param {string} colour
   */
  strokeWithEdge(colour) {
    Object.assign(this.pen, { strokeStyle: "#10161d", lineWidth: 5 }).stroke();
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 2.5 }).stroke();
  }

  /**
   * Adds the outline of the block that is drawn at this point to the path. It can be seen even when
   * the block is too small for that.
   * @param {[number, number]} middle
   */
  traceOutline([x, y]) {
    const { camera } = this;
    const size = Math.max(1, 8 / camera.scale);
    // The three edges, each turned to point down the screen, in the order in which they go round.
    const edges = [NORMALS[1], NORMALS[3], NORMALS[5]]
      .map((edge) => camera.project(scaled(edge, dot(edge, camera.down) < 0 ? -size : size)))
      .sort((a, b) => Math.atan2(Math.abs(a[1]), a[0]) - Math.atan2(Math.abs(b[1]), b[0]));
    for (const [dx, dy] of edges) [x, y] = [x - dx / 2, y - dy / 2];
    this.pen.moveTo(x, y);
    for (const sign of [1, -1]) {
      for (const [dx, dy] of edges) this.pen.lineTo((x += sign * dx), (y += sign * dy));
    }
  }

  /** @param {[number, number][]} points */
  trace(points) {
    this.pen.moveTo(...points[0]);
    for (const point of points.slice(1)) this.pen.lineTo(...point);
  }

  /** @param {string} ink */
  drawCompass(ink) {
    const { pen, canvas } = this;
    const camera = new Camera(this.camera.yaw, this.camera.pitch, 24);
    pen.translate(52, canvas.clientHeight - 42);
    Object.assign(pen, { lineWidth: 1.5, font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    for (const [side, letter] of /** @type {const} */ ([[3, "S"], [4, "W"], [5, "E"], [2, "N"]])) {
      const [x, y] = camera.project(NORMALS[side]);
      const beyond = 1 + 10 / Math.max(1, Math.hypot(x, y));
      pen.strokeStyle = pen.fillStyle = letter === "N" ? MARKS.obstacles.colour : ink;
      pen.beginPath();
      this.trace([[0, 0], [x, y]]);
      pen.stroke();
      pen.fillText(letter, x * beyond, y * beyond);
    }
  }
}
