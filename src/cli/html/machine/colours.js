// A colour and a size for each ordinary block. The page has no textures, so names decide.
/* exported colourOf, isSmall */

const DYES = [
  "#e9ecec", "#f07613", "#bd44b3", "#3aafd9", "#f8c627", "#70b919", "#ed8dac", "#3e4447",
  "#8e8e86", "#158991", "#792aac", "#35399d", "#724728", "#546d1b", "#a12722", "#25252a",
];

/** @type {[RegExp, string][]} The first pattern that a name matches gives its colour. */
const COLOURS = [
  [/water$/, "#4a8fe0"],
  [/lava|fire/, "#f2762e"],
  [/torch|glowstone|gold|lamp/, "#f0cf55"],
  [/bed$/, "#dc9aa4"],
  [/redstone|tnt|red_/, "#c5413b"],
  [/obsidian/, "#3a2a55"],
  [/bedrock|coal/, "#3d4046"],
  [/iron_ore/, "#d2a283"],
  [/diamond|glass|ice$/, "#9fdbe8"],
  [/lapis/, "#3157b0"],
  [/leaves|cactus|vine|sapling|emerald/, "#3f8a3c"],
  [/grass|plant|reeds|lily|wheat/, "#6fae4e"],
  [/nether|brick_/, "#94473f"],
  [/sand|end_stone/, "#dfd09b"],
  [/dirt|farmland|log|mycelium/, "#8a6544"],
  [/chest/, "#a8642a"],
  [/snow|quartz|iron|marble/, "#e3e5e8"],
  [/stone|gravel|clay|ore|furnace|rock|piston/, "#8f959c"],
  [/plank|wood|fence|door|stairs|table|shelf|sign|ladder/, "#b99a66"],
];

const SMALL = /torch|flower|grass|plant|bush|mushroom|sapling|wheat|carrots|potatoes|reeds|vine|lily|rail|wire|lever|button|plate|sign|ladder|snow_layer|carpet|fire|Multipart/;

/** @param {Kind} kind */
function colourOf(kind) {
  const name = (kind.name ?? "").toLowerCase().replace(/^[^:]*:/, "");
  if (/^(wool|carpet|stained_)/.test(name)) return DYES[kind.meta % DYES.length];
  const known = COLOURS.find(([pattern]) => pattern.test(name));
  if (known) return known[1];
  const hue = [...`${kind.name}`].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 360, 0);
  return `hsl(${hue} 28% 60%)`;
}

/** @param {Kind} kind Whether it fills little of its cell, as a torch does. */
const isSmall = (kind) => kind.is_soft && !kind.part && SMALL.test(kind.name ?? "");
