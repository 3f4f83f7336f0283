// The chain that holds a block, or why each neighbour does not, as `--why` gives them.
/* global NORMALS, cellKey */
/* exported reasonsFor */

/**
 * @typedef {object} Reason
 * @property {Block} from
 * @property {Block} to
 * @property {Contact} contact
 */

/**
 * For a block of the step's structure, the links from its start; for any other, one reason for each
 * block of the structure beside it.
 * @param {Clip} clip
 * @param {Block} block
 * @returns {Reason[]}
 */
function reasonsFor(clip, block) {
  const members = new Map([...clip.load].map((member) => [cellKey(member.pos), member]));
  const excluded = new Set(clip.list("excluded"));
  /** @type {(from: Block | undefined, side: number, to: Block | undefined) => Reason | undefined} */
  const reason = (from, side, to) => {
    const contact = from && to && clip.contact(from, side, to, excluded.has(to));
    return contact && { from, to, contact };
  };
  if (!clip.load.has(block)) {
    return NORMALS.flatMap((normal, side) => reason(members.get(cellKey(block.pos, normal)), side ^ 1, block) ?? []);
  }

  // The search goes breadth first and takes the sides in the game's order, as the program's does.
  /** @type {Map<Block, Reason | null>} */
  const links = new Map([[clip.blocks[clip.step.start ?? 0], null]]);
  for (const from of links.keys()) {
    NORMALS.forEach((normal, side) => {
      const to = members.get(cellKey(from.pos, normal));
      const link = to && !links.has(to) && reason(from, side, to);
      if (link && link.contact.holds) links.set(to, link);
    });
  }
  const chain = [];
  for (let link = links.get(block); link; link = links.get(link.from)) chain.push(link);
  return chain.reverse();
}
