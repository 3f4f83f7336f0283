// Where every block is at each step. Going to a step makes or undoes the moves on the way there.
/* global SIDES, normalOf, unpack */
/* exported Clip, cellKey */

/**
 * @typedef {object} Block
 * @property {number} kindNumber
 * @property {Kind} kind
 * @property {Vector} pos Where it is now.
 * @property {number} lastIndex The index of the step that destroys it, or infinity.
 */

/**
 * A number for the cell at `pos`, or at `offset` from it. Cells a million blocks apart share one.
 * @param {Vector} pos
 * @param {Vector} offset
 */
function cellKey(pos, offset = [0, 0, 0]) {
  const [x, y, z] = [pos[0] + offset[0], pos[1] + offset[1], pos[2] + offset[2]];
  return (x & 0xfffff) * 2 ** 29 + (z & 0xfffff) * 2 ** 9 + (y & 0x1ff);
}

/** Steps that follow one another, and the blocks as one of them begins. */
class Clip {
  /** @param {Step[]} steps */
  constructor(steps) {
    this.steps = steps;
    /** The step that is about to be made. After the last move, this is the number of steps. */
    this.index = 0;
    this.kinds = steps.flatMap((step) => step.new_kinds ?? []);
    this.blocks = this.readBlocks();
    this.motors = new Set(steps.flatMap((step) => (step.motor === null ? [] : [this.blocks[step.motor]])));
    /** @type {Map<string, Contact>} */
    this.contacts = new Map();
    /** @type {Set<Block>[]} What each motor last held. */
    this.loads = [];
    steps.forEach((step, index) => {
      this.loads[step.motor_index] ??= new Set();
      for (const contact of step.new_contacts ?? []) {
        this.contacts.set([contact.from, contact.side, contact.to, contact.is_excluded].join(), contact);
      }
      const destroyed = [...this.list("broken", step), ...(step.moves ? this.list("crushed", step) : [])];
      for (const block of destroyed) block.lastIndex = index;
    });
    this.changeLoad("joined", "left");
  }

  readBlocks() {
    /** @type {Block[]} */
    const blocks = [];
    let [x, y, z] = [0, 0, 0];
    for (const step of this.steps) {
      const numbers = unpack(step.new_blocks ?? "");
      for (let at = 0; at < numbers.length; at += 4) {
        const [kindNumber, dx, dy, dz] = numbers.slice(at, at + 4);
        /** @type {Vector} */
        const pos = [(x += dx), (y += dy), (z += dz)];
        blocks.push({ kindNumber, kind: this.kinds[kindNumber], pos, lastIndex: Infinity });
      }
    }
    return blocks;
  }

  /** Whether the last move has been made. */
  get isOver() {
    return this.index === this.steps.length;
  }

  /** The step that is about to be made, or else the last. */
  get step() {
    return this.steps[Math.min(this.index, this.steps.length - 1)];
  }

  /** The structure of that step. */
  get load() {
    return this.loads[this.step.motor_index];
  }

  /** @param {ListName} name */
  list(name, step = this.step) {
    let number = 0;
    return (step[name] ?? []).map((difference) => this.blocks[(number += difference)]);
  }

  /** @param {Block} block */
  exists(block) {
    return block.lastIndex >= this.index;
  }

  /**
   * What happens when `from` reaches for `to`, which is on its side number `side`.
   * @param {Block} from
   * @param {number} side
   * @param {Block} to
   * @param {boolean} isExcluded
   */
  contact(from, side, to, isExcluded) {
    return this.contacts.get([from.kindNumber, SIDES[side], to.kindNumber, isExcluded].join());
  }

  /** @param {number} index */
  seek(index) {
    while (this.index < index) {
      this.moveLoad(1);
      this.index++;
      this.changeLoad("joined", "left");
    }
    while (this.index > index) {
      this.changeLoad("left", "joined");
      this.index--;
      this.moveLoad(-1);
    }
  }

  /**
   * @param {ListName} added
   * @param {ListName} removed
   */
  changeLoad(added, removed) {
    if (this.isOver) return;
    for (const block of this.list(added)) this.load.add(block);
    for (const block of this.list(removed)) this.load.delete(block);
  }

  /** @param {number} distance */
  moveLoad(distance) {
    if (!this.step.direction) return;
    const normal = normalOf(this.step.direction);
    const axis = normal.findIndex(Boolean);
    for (const block of this.load) {
      if (!block.kind.is_static) block.pos[axis] += distance * normal[axis];
    }
  }
}
