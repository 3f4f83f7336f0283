// What the page holds. `commands/structure/recording.rs` writes it, and explains how.
/* global byId */
/* exported data, SIDES, NORMALS, normalOf, unpack */

/**
 * @typedef {"down" | "up" | "north" | "south" | "west" | "east"} Side
 * @typedef {[number, number, number]} Vector
 *
 * @typedef {{ type: "frame", covers: Side[] }
 *   | { type: "motor", face: Side, direction: Side }
 *   | { type: "actuator", face: Side }
 *   | { type: "breaker", face: Side, is_diamond: boolean }} Part
 *
 * @typedef {object} Kind
 * @property {string | null} name Null for a front outside the world, or in an absent chunk.
 * @property {number} meta
 * @property {Part | null} part
 * @property {boolean} is_soft
 * @property {boolean} is_static
 *
 * @typedef {object} Contact
 * @property {number} from
 * @property {Side} side
 * @property {number} to
 * @property {boolean} is_excluded
 * @property {boolean} holds
 * @property {string} because
 *
 * @typedef {"joined" | "left" | "excluded" | "broken" | "crushed" | "obstacles" | "unknown"} ListName
 *
 * @typedef {object} StepFields
 * @property {number} number
 * @property {number} motor_index
 * @property {number | null} motor
 * @property {number | null} start
 * @property {Side | null} direction
 * @property {boolean} moves
 * @property {Kind[]} [new_kinds]
 * @property {string} [new_blocks]
 * @property {Contact[]} [new_contacts]
 *
 * @typedef {StepFields & Partial<Record<ListName, number[]>>} Step
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {string} summary
 * @property {string | null} verdict
 * @property {boolean} is_push
 * @property {[string, string][]} fields
 * @property {string[]} notes
 * @property {{ level: string, code: string, message: string }[]} findings
 * @property {{ steps: Step[] }[]} clips
 */

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @type {Side[]} In the game's order, in which the opposite of side `s` is `s ^ 1`. */
const SIDES = ["down", "up", "north", "south", "west", "east"];

/** @type {Vector[]} */
const NORMALS = [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]];

/** @param {Side} side */
const normalOf = (side) => NORMALS[SIDES.indexOf(side)];

/**
 * The numbers that `push_packed` wrote. They can pass 32 bits, where bit operations would fail.
 * @param {string} text
 */
function unpack(text) {
  const numbers = [];
  let [sum, weight] = [0, 1];
  for (const character of text) {
    const digit = character.charCodeAt(0) - "?".charCodeAt(0);
    sum += (digit % 32) * weight;
    weight *= 32;
    if (digit >= 32) continue;
    numbers.push(sum % 2 ? (1 - sum) / 2 : sum / 2);
    [sum, weight] = [0, 1];
  }
  return numbers;
}
