// Which blocks are drawn at a step, and as what.
/* global NORMALS, cellKey, isSmall, minus, normalOf */
/* exported Scene, ALL_SIDES */

/**
 * @typedef {"machine" | "terrain" | "cut" | "broken" | "crushed" | "obstacles" | "unknown"} Role
 *   Terrain is `cut` where it could hide the machine. Only a trace of its surface is then drawn.
 *
 * @typedef {object} Item
 * @property {Block} block
 * @property {Role} role
 * @property {number} sides A bit for each side that is drawn.
 * @property {boolean} moves
 * @property {number} depth How near it was to the viewer when it was last drawn.
 *
 * @typedef {{ low: Vector, high: Vector }} Box The centres of two corner cells.
 *
 * @typedef {object} SceneOptions
 * @property {number} lowestLayer
 * @property {number} highestLayer
 * @property {boolean} withTerrain
 */

const ALL_SIDES = 0b111111;
// Terrain is drawn up to this many cells from the machine. So far away, only its path is recorded.
const TERRAIN_REACH = 5;
const RECORDED_REACH = 2;

/**
 * @param {Iterable<Vector>} points
 * @returns {Box}
 */
function boxAround(points) {
  /** @type {Box} */
  const box = { low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] };
  for (const point of points) {
    for (let axis = 0; axis < 3; axis++) {
      box.low[axis] = Math.min(box.low[axis], point[axis]);
      box.high[axis] = Math.max(box.high[axis], point[axis]);
    }
  }
  return box.low[0] === Infinity ? { low: [0, 0, 0], high: [0, 0, 0] } : box;
}

class Scene {
  /**
   * @param {Clip} clip
   * @param {SceneOptions} options
   */
  constructor(clip, options) {
    this.clip = clip;
    this.options = options;
    const { moves, direction } = clip.step;
    /** @type {Vector} Where the step takes what moves. */
    this.move = moves && direction && !clip.isOver ? normalOf(direction) : [0, 0, 0];

    /** @type {Map<Block, Role>} */
    const roles = new Map();
    for (const block of [clip.motors, ...clip.loads].flatMap((blocks) => [...blocks])) {
      if (clip.exists(block)) roles.set(block, "machine");
    }
    const machine = [...roles.keys()];
    this.box = boxAround(machine.map((block) => block.pos));
    this.boxAfterMove = boxAround(machine.map((block) => this.placeOf(block, this.moves(block) ? 1 : 0)));
    for (const role of /** @type {const} */ (["broken", "crushed", "unknown", "obstacles"])) {
      for (const block of clip.isOver ? [] : clip.list(role)) roles.set(block, role);
    }

    this.roles = roles;
    /** @type {Item[]} */
    this.items = [];
    /** The direction for which the items were chosen. */
    this.viewpoint = "";
  }

  /**
   * Chooses the items for a viewer in this direction.
   * @param {Vector} toViewer
   */
  turnTo(toViewer) {
    const signs = toViewer.map((part) => (Math.abs(part) < 1e-6 ? 0 : Math.sign(part)));
    if (signs.join() === this.viewpoint) return;
    this.viewpoint = signs.join();
    this.items = this.options.withTerrain ? this.terrain(signs) : [];
    for (const [block, role] of this.roles) {
      if (this.showsLayer(block.pos[1])) this.items.push({ block, role, sides: ALL_SIDES, moves: this.moves(block), depth: 0 });
    }
  }

  /** @param {Block} block */
  moves(block) {
    return this.clip.load.has(block) && !block.kind.is_static;
  }

  /**
   * Where `block` is when it has made this share of the move.
   * @param {Block} block
   * @param {number} progress
   * @returns {Vector}
   */
  placeOf({ pos }, progress) {
    const { move } = this;
    return [pos[0] + progress * move[0], pos[1] + progress * move[1], pos[2] + progress * move[2]];
  }

  /**
   * The middle of the machine, which the view follows.
   * @param {number} progress
   */
  centre(progress) {
    /** @type {(box: Box, axis: number) => number} */
    const middle = (box, axis) => (box.low[axis] + box.high[axis]) / 2;
    const along = [0, 1, 2].map((axis) => (1 - progress) * middle(this.box, axis) + progress * middle(this.boxAfterMove, axis));
    return /** @type {Vector} */ (along);
  }

  /** @param {number} y */
  showsLayer(y) {
    return y >= this.options.lowestLayer && y <= this.options.highestLayer;
  }

  /** @param {Vector} pos */
  distanceFromMachine(pos) {
    const { low, high } = this.box;
    return Math.max(low[0] - pos[0], pos[0] - high[0], low[1] - pos[1], pos[1] - high[1], low[2] - pos[2], pos[2] - high[2], 0);
  }

  /**
   * Whether a block at `pos` is cut away: it is, unless it is behind the machine along some axis.
   * @param {Vector} pos
   * @param {number[]} signs Those of the direction to the viewer.
   */
  isCut(pos, signs) {
    const { low, high } = this.box;
    return signs.every((sign, axis) => (sign < 0 || pos[axis] >= low[axis]) && (sign > 0 || pos[axis] <= high[axis]));
  }

  /** @param {number[]} signs Those of the direction to the viewer. */
  terrain(signs) {
    const { clip } = this;
    /** @type {Map<number, Item>} */
    const cells = new Map();
    for (const block of clip.blocks) {
      const { pos } = block;
      if (this.distanceFromMachine(pos) > TERRAIN_REACH || !this.showsLayer(pos[1])) continue;
      if (block.kind.name === null || !clip.exists(block) || this.roles.has(block)) continue;
      cells.set(cellKey(pos), { block, role: this.isCut(pos, signs) ? "cut" : "terrain", sides: 0, moves: false, depth: 0 });
    }

    /** @param {Vector} pos A cell further away may be empty only because it was not recorded. */
    const isOpen = (pos) => !cells.has(cellKey(pos)) && this.distanceFromMachine(pos) <= RECORDED_REACH;
    const sidesInView = [0, 1, 2, 3, 4, 5].filter((side) => NORMALS[side].some((part, axis) => part * signs[axis] > 0));
    return [...cells.values()].filter((item) => {
      const { block: { kind, pos }, role } = item;
      if (role === "cut" && !NORMALS.some((normal) => isOpen(minus(pos, normal)))) return false;
      for (const side of sidesInView) {
        const neighbour = cells.get(cellKey(pos, NORMALS[side]));
        const isHidden = neighbour && fillsCell(neighbour.block.kind) && (neighbour.role === "terrain" || role === "cut");
        if (!isHidden) item.sides |= 1 << side;
      }
      if (item.sides && (role === "terrain" || !fillsCell(kind))) item.sides = ALL_SIDES;
      return item.sides !== 0;
    });
  }
}

/** @param {Kind} kind */
function fillsCell(kind) {
  return kind.part?.type !== "frame" && !isSmall(kind);
}
