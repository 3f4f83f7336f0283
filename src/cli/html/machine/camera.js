// A view without perspective. Every block of one kind then looks the same, wherever it is.
/* exported Camera, dot, cross, minus, scaled */

/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vector, b: Vector) => Vector} */
const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];

/** @type {(a: Vector, factor: number) => Vector} */
const scaled = (a, factor) => [a[0] * factor, a[1] * factor, a[2] * factor];

class Camera {
  /**
   * @param {number} yaw In radians. At 0, the viewer is to the south, and at a right angle to the east.
   * @param {number} pitch How far the viewer is above the horizon.
   * @param {number} scale The length of a block's edge, in pixels.
   */
  constructor(yaw, pitch, scale) {
    this.yaw = yaw;
    this.pitch = pitch;
    this.scale = scale;
    /** @type {Vector} */
    this.right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    /** @type {Vector} */
    this.toViewer = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
    this.down = cross(this.right, this.toViewer);
  }

  /**
   * How far `offset` goes to the right and down, in pixels.
   * @param {Vector} offset
   * @returns {[number, number]}
   */
  project(offset) {
    return [dot(offset, this.right) * this.scale, dot(offset, this.down) * this.scale];
  }

  /**
   * An offset that is projected to these pixels.
   * @param {number} x
   * @param {number} y
   */
  unproject(x, y) {
    return minus(scaled(this.right, x / this.scale), scaled(this.down, -y / this.scale));
  }

  /**
   * How much nearer to the viewer than `point` the line of sight through it enters the cell at `pos`.
   * Null if it misses the cell.
   * @param {Vector} point
   * @param {Vector} pos
   */
  depthOfCell(point, pos) {
    let [entry, exit] = [Infinity, -Infinity];
    for (let axis = 0; axis < 3; axis++) {
      const depths = [-0.5, 0.5].map((side) => (pos[axis] + side - point[axis]) / this.toViewer[axis]);
      entry = Math.min(entry, Math.max(...depths));
      exit = Math.max(exit, Math.min(...depths));
    }
    return exit <= entry ? entry : null;
  }
}
