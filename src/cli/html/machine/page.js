// Starts the page, and connects its controls to the picture.
/* global CHANGES, Clip, Panel, Player, Scene, View, byId, count, data, element, folded, icon */
/* global labelOf, link, listenToPointers, number, row */

const RADIANS_PER_PIXEL = 0.008;
const RADIANS_PER_KEY = Math.PI / 24;
const PIXELS_PER_KEY = 40;
const ZOOM_PER_KEY = 1.3;
const LISTED_EVENTS = 8;

/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

const clips = data.clips.map(({ steps }) => new Clip(steps));
const lastClip = clips[clips.length - 1];
const lastStep = lastClip.steps[lastClip.steps.length - 1];
/** The slider has a position before each step, and one after the last if that is a move. */
const positions = clips.flatMap((clip) => clip.steps.map((_, index) => ({ clip, index })));
if (lastStep.moves) positions.push({ clip: lastClip, index: lastClip.steps.length });

let clip = clips[0];
/** @type {Block | null} */
let selected = null;
/** The highest layer that is drawn. */
let cutLayer = Infinity;

const canvas = /** @type {HTMLCanvasElement} */ (byId("view"));
const view = new View(canvas, makeScene());
const player = new Player(positions.length - 1, showPosition);

function makeScene() {
  const lowestLayer = input("one-layer").checked ? cutLayer : -Infinity;
  return new Scene(clip, { lowestLayer, highestLayer: cutLayer, withTerrain: input("terrain").checked });
}

/**
 * @param {number} position
 * @param {number} progress
 */
function showPosition(position, progress) {
  const wanted = positions[position];
  view.progress = progress;
  if (wanted.clip !== clip || wanted.index !== clip.index) {
    if (wanted.clip !== clip) selected = null;
    clip = wanted.clip;
    clip.seek(wanted.index);
    showStep();
  }
  view.redraw();
}

function showStep() {
  view.scene = makeScene();
  const [step, last] = [number(clip.step.number), number(lastStep.number)];
  let title = clip.isOver ? `After step ${step}` : `Step ${step} of ${last}`;
  if (!data.verdict) title = "The structure";
  byId("step").replaceChildren(...new Panel(clip, selectFromText).step(title));
  byId("hovered").replaceChildren();
  input("position").ariaValueText = title;
  showLayer();
  select(selected);
}

/** @param {Block | null} block */
function select(block) {
  selected = block;
  const hint = element("p", "hint", "Click a block to see what holds it, or why it stays. Drag to turn the picture.");
  const { content, chain } = block ? new Panel(clip, selectFromText).selection(block) : { content: [hint], chain: [] };
  byId("selected").replaceChildren(...content);
  view.chain = chain;
  view.redraw();
}

/**
 * The link that was used may be gone afterwards, so the focus goes to what it led to.
 * @param {Block} block
 */
function selectFromText(block) {
  select(block);
  view.reveal(block);
  byId("selected").focus({ preventScroll: true });
}

/**
 * Goes through the machine and its fronts, layer by layer.
 * @param {number} direction
 */
function selectNext(direction) {
  const blocks = [...view.scene.roles.keys()].filter((block) => view.scene.showsLayer(block.pos[1]));
  blocks.sort((a, b) => a.pos[1] - b.pos[1] || a.pos[2] - b.pos[2] || a.pos[0] - b.pos[0]);
  const at = selected ? blocks.indexOf(selected) : -1;
  const block = blocks.at(at < 0 ? Math.min(direction, 0) : (at + direction) % blocks.length);
  if (!block) return;
  select(block);
  view.reveal(block);
}

/** The slider spans the machine and the layer below it. One further up, nothing is cut. */
function showLayer() {
  const { low, high } = view.scene.box;
  const top = high[1] + 1;
  Object.assign(input("layer"), { min: String(low[1] - 1), max: String(top), value: String(Math.min(cutLayer, top)) });
  const isOneLayer = input("one-layer").checked;
  byId("layer-name").textContent = cutLayer === Infinity ? "All layers" : `${isOneLayer ? "Only" : "Up to"} y ${cutLayer}`;
}

/** @param {number} layer */
function cutAt(layer) {
  const { low, high } = view.scene.box;
  const highest = input("one-layer").checked ? high[1] : Infinity;
  cutLayer = layer > high[1] ? highest : Math.max(layer, low[1] - 1);
  showStep();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  /** @type {(right: number, down: number) => void} */
  const arrow = (right, down) => {
    if (event.shiftKey) view.shift(right * PIXELS_PER_KEY, down * PIXELS_PER_KEY);
    else view.turn(-right * RADIANS_PER_KEY, down * RADIANS_PER_KEY);
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    "arrowleft": () => arrow(-1, 0),
    "arrowright": () => arrow(1, 0),
    "arrowup": () => arrow(0, -1),
    "arrowdown": () => arrow(0, 1),
    "+": () => view.zoom(ZOOM_PER_KEY),
    "=": () => view.zoom(ZOOM_PER_KEY),
    "-": () => view.zoom(1 / ZOOM_PER_KEY),
    "pageup": () => cutAt(input("layer").valueAsNumber + 1),
    "pagedown": () => cutAt(input("layer").valueAsNumber - 1),
    "n": () => selectNext(1),
    "p": () => selectNext(-1),
    "escape": () => select(null),
    " ": () => player.toggle(),
    ",": () => player.stepBy(-1),
    ".": () => player.stepBy(1),
    "home": () => player.goTo(0),
    "end": () => player.goTo(player.last),
  };
  const action = actions[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function listen() {
  canvas.addEventListener("keydown", onKey);
  canvas.addEventListener("pointerleave", () => byId("hovered").replaceChildren());
  listenToPointers(canvas, {
    hover(x, y) {
      const block = view.pick(x, y);
      canvas.classList.toggle("over-block", block !== null);
      byId("hovered").replaceChildren(...(block ? [element("span", "", labelOf(block))] : []));
    },
    select: (x, y) => select(view.pick(x, y)),
    pan(dx, dy, isModified) {
      if (isModified) view.shift(dx, dy);
      else view.turn(-dx * RADIANS_PER_PIXEL, dy * RADIANS_PER_PIXEL);
    },
    zoom: (factor, x, y) => view.zoom(factor, x, y),
  });
  byId("zoom-in").addEventListener("click", () => view.zoom(ZOOM_PER_KEY));
  byId("zoom-out").addEventListener("click", () => view.zoom(1 / ZOOM_PER_KEY));
  byId("from-above").addEventListener("click", () => view.fit(0, Math.PI / 2));
  byId("reset").addEventListener("click", () => view.fit());
  byId("to-verdict").addEventListener("click", () => player.goTo(player.last));
  byId("layer").addEventListener("input", () => cutAt(input("layer").valueAsNumber));
  byId("one-layer").addEventListener("change", () => cutAt(cutLayer));
  byId("terrain").addEventListener("change", showStep);
}

function showReport() {
  byId("title").replaceChildren(element("span", "", data.title));
  document.title = byId("title").textContent ?? "";
  byId("verdict").className = data.verdict ?? "";
  byId("sentence").replaceChildren(element("span", "", data.summary));
  byId("to-verdict").textContent = lastStep.moves ? "Go to the end" : `Go to step ${number(lastStep.number)}`;
  byId("to-verdict").hidden = player.last === 0;
  byId("notes").replaceChildren(...data.notes.map((note) => element("p", "", note)));
  byId("fields").replaceChildren(...data.fields.map((cells) => row(cells)));
  for (const { level, code, message } of data.findings) {
    const finding = element("p", "", element("strong", level, `${level} [${code}] `), message);
    byId(level === "note" ? "findings" : "notes").append(finding);
  }
}

/** Lists the steps in which the machine gains, loses or runs over something. */
function showEvents() {
  const events = positions.flatMap(({ clip, index }, position) => {
    const step = clip.steps.at(index);
    if (!step?.moves) return [];
    const panel = new Panel(clip, select);
    return CHANGES.filter(([name]) => name !== "broken").flatMap(([name, heading]) => {
      const blocks = panel.changes(name, index).length;
      return blocks ? [{ position, step, text: `${heading}: ${count(blocks, "block")}` }] : [];
    });
  });
  if (!events.length) return;
  const list = folded(element("ul", ""), events, LISTED_EVENTS, ({ position, step, text }) => {
    const goThere = () => {
      player.goTo(position);
      canvas.focus();
    };
    return element("li", "", link(`Step ${number(step.number)}`, goThere), ` ${text}`);
  });
  byId("events").replaceChildren(element("h2", "", "On the way"), list);
}

/** The key has only what the page shows at some step. */
function showLegend() {
  const parts = clips.flatMap(({ kinds }) => kinds.flatMap((kind) => kind.part ?? []));
  /** @type {Kind} */
  const stone = { name: "stone", meta: 0, part: null, is_soft: false, is_static: false };
  /** @type {[string, Part, (part: Part) => boolean][]} */
  const devices = [
    ["frame", { type: "frame", covers: [] }, (part) => part.type === "frame"],
    ["cover", { type: "frame", covers: ["south"] }, (part) => part.type === "frame" && part.covers.length > 0],
    ["motor: yellow is its face, the arrow its move", { type: "motor", face: "up", direction: "east" }, (part) => part.type === "motor"],
    ["actuator: yellow is its face", { type: "actuator", face: "up" }, (part) => part.type === "actuator"],
    ["breaker", { type: "breaker", face: "east", is_diamond: false }, (part) => part.type === "breaker" && !part.is_diamond],
    ["diamond breaker", { type: "breaker", face: "east", is_diamond: true }, (part) => part.type === "breaker" && part.is_diamond],
  ];
  /** @type {[string, ListName & Role][]} */
  const marks = [["in the way", "obstacles"], ["perhaps in the way", "unknown"], ["destroyed", "crushed"], ["broken", "broken"]];
  for (const [text, part, isMeant] of devices) {
    if (parts.some(isMeant)) byId("legend").append(element("span", "entry", icon({ ...stone, part }, "machine"), text));
  }
  for (const [text, role] of marks) {
    const isUsed = clips.some(({ steps }) => steps.some((step) => step[role]));
    if (isUsed) byId("legend").append(element("span", "entry", icon(stone, role), text));
  }
}

showReport();
showEvents();
showLegend();
showStep();
listen();
