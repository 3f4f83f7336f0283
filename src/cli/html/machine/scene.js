// Which blocks are drawn at a step, and as what.
/* global NORMALS, cellKey, isSmall, normalOf */
/* exported Scene, ALL_SIDES */

/**
 * @typedef {"machine" | "terrain" | "broken" | "crushed" | "obstacles" | "unknown"} Role
 *
 * @typedef {object} Item
 * @property {Block} block
 * @property {Role} role
 * @property {number} sides A bit for each side that is drawn.
 * @property {boolean} moves
 * @property {number} opacity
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
// Terrain fades with its distance from the machine, and ends this many cells away.
const TERRAIN_REACH = 9;
const TERRAIN_OPACITY = 0.62;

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

    /** @type {Item[]} */
    this.items = options.withTerrain ? this.terrain(roles) : [];
    for (const [block, role] of roles) {
      if (this.showsLayer(block.pos[1])) {
        this.items.push({ block, role, sides: ALL_SIDES, moves: this.moves(block), opacity: 1, depth: 0 });
      }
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
   * Only the surface of the terrain is drawn, so one looks into a tunnel through its near wall.
   * @param {Map<Block, Role>} others The blocks that are no terrain.
   */
  terrain(others) {
    /** @type {Map<number, Block>} */
    const cells = new Map();
    for (const block of this.clip.blocks) {
      const isNear = this.distanceFromMachine(block.pos) <= TERRAIN_REACH + 1;
      if (isNear && block.kind.name !== null && this.clip.exists(block) && !others.has(block)) {
        cells.set(cellKey(block.pos), block);
      }
    }
    /** @type {Item[]} */
    const items = [];
    for (const block of cells.values()) {
      const distance = this.distanceFromMachine(block.pos);
      const sides = distance <= TERRAIN_REACH && this.showsLayer(block.pos[1]) ? this.visibleSides(block, cells) : 0;
      const opacity = TERRAIN_OPACITY * Math.min(1, (TERRAIN_REACH + 1 - distance) / 6);
      if (sides) items.push({ block, role: "terrain", sides, moves: false, opacity, depth: 0 });
    }
    return items;
  }

  /**
   * @param {Block} block
   * @param {Map<number, Block>} terrain
   */
  visibleSides(block, terrain) {
    const { kind, pos } = block;
    if (kind.part || isSmall(kind) || cellKey(pos) !== block.firstCell) return ALL_SIDES;
    let sides = 0;
    NORMALS.forEach((normal, side) => {
      const cell = cellKey(pos, normal);
      const neighbour = terrain.get(cell)?.kind;
      // A cell that holds no terrain may be air, or may be too far away to have been recorded.
      const isVisible = neighbour
        ? neighbour.is_soft && !(kind.is_soft && !isSmall(neighbour))
        : block.openSides & (1 << side) || this.clip.firstCells.has(cell);
      if (isVisible || !this.showsLayer(pos[1] + normal[1])) sides |= 1 << side;
    });
    return sides;
  }
}
