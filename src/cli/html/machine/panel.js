// The text beside the picture: what happens in the step, and what holds the selected block.
/* global count, data, element, folded, icon, number, reasonsFor */
/* exported Panel, labelOf, link, CHANGES */

const LISTED_BLOCKS = 3;
const LISTED_REASONS = 12;

/** @type {[ListName, string, string][]} Lists of a step, each with its heading and its class. */
const CHANGES = [
  ["obstacles", "In the way", "error"],
  ["unknown", "Perhaps in the way", "warning"],
  ["crushed", "Destroyed by the move", "warning"],
  ["joined", "Picked up", ""],
  ["left", "Left behind", ""],
  ["broken", "Broken before the move", ""],
];

/** @param {Block} block */
function nameOf({ kind: { part, name }, pos }) {
  if (part?.type === "breaker") return part.is_diamond ? "diamond block breaker" : "block breaker";
  const outside = pos[1] < 0 || pos[1] > 255 ? "the edge of the world" : "an absent chunk";
  return part?.type ?? name?.replace(/^minecraft:/, "") ?? outside;
}

/** @param {Block} block */
const labelOf = (block) => `${nameOf(block)} at ${block.pos.join(" ")}`;

/** @param {Part} part */
function describePart(part) {
  switch (part.type) {
    case "frame": return part.covers.length ? `Covers: ${part.covers.join(", ")}.` : "It has no covers.";
    case "motor": return `It faces ${part.face}, and moves its load ${part.direction}.`;
    default: return `It faces ${part.face}.`;
  }
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function link(text, action) {
  return Object.assign(element("button", "more", text), { onclick: action });
}

class Panel {
  /**
   * @param {Clip} clip
   * @param {(block: Block) => void} select
   */
  constructor(clip, select) {
    this.clip = clip;
    this.select = select;
  }

  /** @param {Block} block */
  blockLink(block) {
    return link(labelOf(block), () => this.select(block));
  }

  /**
   * A list of the step at `index`, without what is no news: a motor's first load, and a lost block that was destroyed.
   * @param {ListName} name
   * @param {number} index
   */
  changes(name, index) {
    const { clip } = this;
    const step = clip.steps[index];
    if (!step[name]) return [];
    if (name === "joined" && clip.steps.findIndex((other) => other.motor_index === step.motor_index) === index) return [];
    if (name === "left") return step.start === null ? [] : clip.list(name, step).filter((block) => block.lastIndex > index);
    return clip.list(name, step);
  }

  /** @param {string} title */
  step(title) {
    const { clip } = this;
    const content = [element("h2", "", title), element("p", "", ...this.stepSentence())];
    for (const [name, heading, className] of clip.isOver ? [] : CHANGES) {
      const blocks = this.changes(name, clip.index);
      if (!blocks.length) continue;
      const words = name === "crushed" && !clip.step.moves ? "A move would destroy" : heading;
      content.push(element("h3", className, `${words}: ${count(blocks.length, "block")}`));
      content.push(folded(element("ul", ""), blocks, LISTED_BLOCKS, (block) => element("li", "", this.blockLink(block))));
    }
    return content;
  }

  stepSentence() {
    const { step, load, blocks, isOver } = this.clip;
    const size = count(load.size, "block");
    if (isOver) return [`The last move has taken ${size} ${step.direction}.`];
    if (step.motor === null) return [`It has ${size}.`];
    const motor = this.blockLink(blocks[step.motor]);
    if (data.is_push && step.motor_index === 0) {
      return ["A push on the ", motor, step.moves ? ` moves ${size} ${step.direction}.` : ` does not move its ${size} ${step.direction}.`];
    }
    if (!load.size) return ["The ", motor, " holds nothing."];
    return ["The ", motor, step.moves ? ` moves ${size} ${step.direction}.` : ` holds ${size}, and does not move ${step.direction}.`];
  }

  /**
   * What there is to say about `block`, and the blocks that lead from the start to it.
   * @param {Block} block
   */
  selection(block) {
    const { clip } = this;
    const { kind } = block;
    const content = [element("h2", "", ...(kind.name === null ? [] : [icon(kind, "machine")]), labelOf(block))];
    if (kind.name === null) return { content, chain: [block] };
    content.push(element("p", "", element("code", "", kind.name), kind.meta ? `, metadata ${kind.meta}` : ""));
    if (kind.part) content.push(element("p", "", describePart(kind.part)));
    if (!clip.exists(block)) {
      content.push(element("p", "", `It was destroyed in step ${number(clip.steps[block.lastIndex].number)}.`));
      return { content, chain: [] };
    }

    // After the last move there is no structure, so the reasons are those of that move.
    const { index, isOver } = clip;
    if (isOver) clip.seek(index - 1);
    const isMember = clip.load.has(block);
    const isBroken = clip.list("broken").includes(block);
    const reasons = isBroken ? [] : reasonsFor(clip, block);
    const verdict = isBroken ? "is broken by a block breaker before the move." : this.verdictOn(block, reasons.length > 0);
    content.push(element("p", "", isOver ? `In step ${number(clip.step.number)}, it ${verdict}` : `It ${verdict}`));
    const items = reasons.map((reason) => this.reasonItem(reason, isMember));
    clip.seek(index);
    content.push(folded(element(isMember ? "ol" : "ul", "reasons"), items, LISTED_REASONS, (item) => item()));
    return { content, chain: [...(isMember ? reasons.map((reason) => reason.from) : []), block] };
  }

  /**
   * @param {Block} block
   * @param {boolean} hasReasons
   */
  verdictOn(block, hasReasons) {
    const { clip } = this;
    if (!clip.load.has(block)) return hasReasons ? "stays, because:" : "stays: it touches no block of the structure.";
    if (block.kind.is_static) {
      return hasReasons ? "stays, as its tile mover is static. It is held because:" : "is the start, but stays: its tile mover is static.";
    }
    return hasReasons ? "is in the structure, because:" : "is the start, which always belongs to the structure.";
  }

  /**
   * A function that makes the item. A chain can be long, and most of it is never unfolded.
   * @param {Reason} reason
   * @param {boolean} holds
   */
  reasonItem({ from, to, contact }, holds) {
    const [holder, held] = [labelOf(from), labelOf(to)];
    return () => element("li", "",
      link(holder, () => this.select(from)),
      ...(holds ? [" grabs ", link(held, () => this.select(to))] : [" does not grab it"]),
      element("span", "because", `${contact.side}: ${contact.because}`));
  }
}
