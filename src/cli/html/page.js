
const controls = Object.fromEntries(["dimension", "measure", "mark", "collapse"].map((id) => [id, byId(id)]));
const map = new ChunkMap(byId("map"), (chunk) => describe(chunk || map.selected), describe, () => saveAddress(currentView));
const current = () => dimensions.get(controls.dimension.value);
// The values of the controls that the map shows. A control has its new value before the map does.
let shownControls;
let described, hasJustFollowed = false;

function describe(chunk) {
  // Left as it is, the panel keeps what the reader has unfolded and scrolled to.
  if (described === (chunk || current())) return;
  described = chunk || current();
  const content = chunk ? aboutChunk(chunk, current()) : aboutDimension(current());
  byId("chunk").replaceChildren(...content);
  byId("chunk").scrollTop = 0;
}

function currentView() {
  return {
    dimension: controls.dimension.value,
    measure: controls.measure.value,
    mark: controls.mark.value,
    gaps: controls.collapse.checked ? undefined : "open",
    chunk: map.selected && `${map.selected.x},${map.selected.z}`,
    ...map.camera(),
  };
}

// The one way from a view to the controls, the map and the ranking, so that they cannot disagree.
function show(view) {
  const choose = (select, value) => (select.selectedIndex = Math.max([...select.options].findIndex((option) => option.value === value), 0));
  const withChunks = [...dimensions.values()].find(({ chunks }) => chunks.length);
  choose(controls.dimension, dimensions.has(view.dimension) ? view.dimension : withChunks?.name);
  choose(controls.measure, view.measure);
  choose(controls.mark, view.mark);
  controls.collapse.checked = view.gaps !== "open";

  shownControls = { dimension: controls.dimension.value, measure: controls.measure.value };

  // The chunk and the camera of a dimension that the page lacks mean nothing in another.
  const isElsewhere = Boolean(view.dimension) && !dimensions.has(view.dimension);
  const { name, chunks, byPosition } = current(), selected = isElsewhere ? undefined : byPosition.get(view.chunk);
  const missing = isElsewhere ? `dimension ${view.dimension}, so it shows ${name}` : `chunk ${view.chunk} in ${name}`;
  byId("not-found").replaceChildren(element("span", "", `This report has no ${missing}.`));
  byId("not-found").hidden = !isElsewhere && (!view.chunk || Boolean(selected));
  map.show(chunks, controls.collapse.checked);
  map.select(selected);
  if (view.centre && !isElsewhere) map.look(view.zoom, view.centre);
  byId("legend").replaceChildren(...showMeasure(), ...showMarks(), element("span", "entry", "Ctrl + scroll zooms"));
}

const key = (isShown, className, label) => (isShown ? [element("span", "entry", element("span", `key ${className}`), label)] : []);

function showMeasure() {
  const measure = measures[controls.measure.selectedIndex], { of, isLog, name, format } = measure;
  const ranked = rank(map.chunks, measure);
  const [most, least] = ranked.length ? [ranked[0].value, ranked.at(-1).value] : [0, 0];
  const scale = isLog ? Math.log1p : Number;
  const share = (value) => (most > least ? (scale(value) - scale(least)) / (scale(most) - scale(least)) : Math.sign(most) / 2);
  map.colour((chunk) => (of(chunk) === undefined ? undefined : share(of(chunk))));
  byId("heaviest").replaceChildren(rankingTable(ranked, measure, current().name));

  const ramp = element("span", most > least ? "ramp" : "key");
  ramp.style.background = most > least ? `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map(shade)})` : shade(share(most));
  const range = most > least ? [format(least), ramp, `${format(most)} ${name}${isLog ? " (log scale)" : ""}`] : [ramp, `${format(most)} ${name}`];
  return [
    ranked.length ? element("span", "entry", ...range) : "",
    ...key(ranked.length < map.chunks.length, "unreadable", "not measured"),
    ...key(map.axes.some(({ gaps }) => gaps.length), "gap", "a closed gap"),
  ];
}

function showMarks() {
  const wanted = (code) => !controls.mark.value || code === controls.mark.value;
  const flagged = map.chunks.filter(({ codes }) => codes.length).map((chunk) => ({ chunk, kind: levelOf(chunk, chunk.codes.filter(wanted)) }));
  const players = map.chunks.filter((chunk) => chunk.players).map((chunk) => ({ chunk, kind: "player" }));
  const marks = [...flagged, ...players];
  map.mark(new Markers(marks));
  return [...LEVELS, "player"].flatMap((kind) => key(marks.some((mark) => mark.kind === kind), `mark-${kind}`, kind));
}

function change(parts) {
  show({ ...currentView(), ...parts });
  saveAddress(currentView);
}

// Another dimension or measure is a step in the history, so that Back returns to the one before.
function changeAsStep(control, parts) {
  addStep({ ...currentView(), ...shownControls }, { control });
  change(parts);
}

// On a narrow screen the panel is below the map, where it may be out of sight.
function showFigures() {
  const isBelow = byId("chunk").offsetTop > map.canvas.offsetTop;
  if (isBelow) byId("chunk").querySelector(".figures")?.scrollIntoView({ block: "nearest" });
}

// Brings the map on screen with as much around it as fits, and gives it the keys.
function goToMap() {
  byId("world").scrollIntoView({ block: "nearest" });
  showFigures();
  map.canvas.scrollIntoView({ block: "nearest" });
  map.canvas.focus({ preventScroll: true });
  map.restPointer();
}

function showAddress() {
  const view = parseAddress(location.hash);
  show(view);
  if (map.selected) map.restPointer();
  if (map.selected && !view.zoom) map.reveal();
  // On a reload or on Back, the browser itself returns to where the reader was.
  if (wasSavedHere()) return;
  map.keepSelectionInView();
  if (view.dimension || view.chunk) goToMap();
}

const linksIn = (section) => [...byId(section).querySelectorAll("a.place")];

// A link keeps the measure, and is a step in the history, so that Back returns to the finding.
function follow(event) {
  const link = event.target.closest("a.place");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // The ranking and the panel are built anew for each view, so a link is known by its place.
  const section = link.closest("[id]").id;
  addStep(currentView(), { section, index: linksIn(section).indexOf(link) });
  change({ chunk: undefined, centre: undefined, ...parseAddress(link.hash) });
  if (map.selected) map.reveal();
  goToMap();
  saveAddress(currentView);
  hasJustFollowed = true;
}

function focusLinkLeftBy() {
  const { leftBy } = history.state ?? {};
  if (leftBy?.control) controls[leftBy.control].focus({ preventScroll: true });
  else if (leftBy) linksIn(leftBy.section)[leftBy.index]?.focus({ preventScroll: true });
  else map.canvas.focus({ preventScroll: true });
}

// A link scrolls the page, so the second click of a double click would land on something else.
function ignoreSecondClick(event) {
  if (event.detail < 2) hasJustFollowed = false;
  if (!hasJustFollowed) return;
  event.preventDefault();
  event.stopPropagation();
}

function startMap() {
  const option = (value, label) => Object.assign(element("option", "", label), { value });
  const marked = [...findingsByCode].filter(([, findings]) => findings.some(({ places }) => places.some(({ chunk }) => chunk)));
  controls.dimension.append(...data.dimensions.map(({ name }) => option(name, name)));
  controls.measure.append(...measures.map((measure) => option(measure.key, measure.name)));
  controls.mark.append(option("", "every finding"), ...marked.map(([code]) => option(code, code)), option("none", "no finding"));
  controls.mark.parentElement.hidden = !marked.length;
  controls.dimension.addEventListener("change", () => changeAsStep("dimension", { chunk: undefined, centre: undefined }));
  controls.measure.addEventListener("change", () => changeAsStep("measure", {}));
  controls.mark.addEventListener("change", () => change({}));
  controls.collapse.addEventListener("change", () => {
    const chunk = !map.isFitted && map.selected;
    change(chunk ? { centre: [chunk.x + 0.5, chunk.z + 0.5] } : {});
  });
  byId("zoom-in").addEventListener("click", () => map.step(2));
  byId("zoom-out").addEventListener("click", () => map.step(0.5));
  byId("fit").addEventListener("click", () => change({ centre: undefined }));
  document.addEventListener("click", follow);
  for (const type of ["mousedown", "click"]) addEventListener(type, ignoreSecondClick, true);
  map.canvas.addEventListener("click", showFigures);
  addEventListener("popstate", () => {
    showAddress();
    focusLinkLeftBy();
  });
  byId("world").hidden = false;
  showAddress();
}

document.title = `${data.title}: chunkpkt ${data.command}`;
byId("title").append(element("span", "", data.title));
byId("summary").textContent = data.summary;
if (data.steps) showSteps(data.steps);
showFindings();
if (data.usage) showBudget(data.usage);
const worst = LEVELS.find((level) => data.findings.some((finding) => finding.level === level));
byId("verdict").append(element("p", worst, data.verdict));
if (data.command === "doctor") {
  byId("world").before(byId("report"));
  document.body.classList.toggle("beside", data.findings.length > 0 && dimensions.size > 0);
  showPlayers(data.players);
}
if (dimensions.size) startMap();
