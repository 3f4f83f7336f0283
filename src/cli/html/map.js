"use strict";

// A run of empty rows or columns longer than this is drawn this wide.
const GAP = 6;
// Where zoomed out, a chunk is still this many pixels wide, so that a lone one can be seen.
const LEAST_PIXELS = 3;
const MOST_PIXELS = 96;
// From this many pixels on, a chunk can be aimed at. Below it, the pointer takes what stands out near it.
const AIMED_PIXELS = 6;
// A chunk that a link leads to is at least this wide.
const REVEALED_PIXELS = 24;
// After a link or a key has selected a chunk, the pointer must move this far before it shows another.
const RESTING_PIXELS = 32;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5 };
const SHADES = 32;
// After viridis, which keeps its order for colour-blind readers; its dark end is lifted off black.
const STOPS = [[84, 48, 140], [56, 98, 160], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

function shade(share) {
  const at = Math.min(share * (STOPS.length - 1), STOPS.length - 1.0001);
  const [from, to] = [STOPS[Math.floor(at)], STOPS[Math.floor(at) + 1]];
  return `rgb(${from.map((value, i) => Math.round(value + (to[i] - value) * (at % 1)))})`;
}

// Gives each used coordinate a place on the map. Worlds are sparse, so long gaps can be closed.
function axis(values, collapse) {
  const places = new Map(), gaps = [], starts = [];
  let place = 0, last = null;
  for (const value of [...new Set(values)].sort((a, b) => a - b)) {
    const isFar = last !== null && value - last > GAP + 1;
    if (isFar && collapse) gaps.push(place + 1 + GAP / 2);
    if (last !== null) place += isFar && collapse ? GAP + 1 : value - last;
    if (last === null || isFar || value % 32 === 0) starts.push({ place, value });
    places.set(value, place);
    last = value;
  }
  return { places, gaps, starts, length: place + 1 };
}

// Takes a number from one rising list to the other: from coordinates to places, or back.
function convert(value, from, to) {
  const index = Math.max(from.findLastIndex((start) => start <= value), 0), past = value - from[index];
  if (past <= 1 || index === from.length - 1) return to[index] + past;
  return to[index] + 1 + (past - 1) * (to[index + 1] - to[index] - 1) / (from[index + 1] - from[index] - 1);
}

// The item of the least cost, unless none is below infinity.
function cheapest(items, costOf) {
  let best = null, least = Infinity;
  for (const item of items) {
    const cost = costOf(item);
    if (cost < least) [best, least] = [item, cost];
  }
  return best;
}

class ChunkMap {
  // `onChange` is called when the reader has moved the map or its selection.
  constructor(canvas, onHover, onSelect, onChange) {
    Object.assign(this, { canvas, onHover, onSelect, onChange, chunks: [], selected: null, scale: 1, left: 0, top: 0 });
    this.listen();
    new ResizeObserver(() => this.resize()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  show(chunks, collapse) {
    this.chunks = chunks;
    this.axes = ["x", "z"].map((name) => axis(chunks.map((chunk) => chunk[name]), collapse));
    for (const chunk of chunks) {
      chunk.column = this.axes[0].places.get(chunk.x);
      chunk.row = this.axes[1].places.get(chunk.z);
    }
    this.fit();
  }

  // `share` gives each measured chunk a value from 0 to 1. The heaviest are drawn last, on top.
  colour(share) {
    this.groups = Array.from({ length: SHADES + 1 }, () => []);
    for (const chunk of this.chunks) {
      chunk.share = share(chunk);
      this.groups[chunk.share === undefined ? SHADES : Math.round(chunk.share * (SHADES - 1))].push(chunk);
    }
    this.redraw();
  }

  mark(markers) {
    this.markers = markers;
    this.redraw();
  }

  resize() {
    if (this.isFitted) this.fit();
    else if (this.size) {
      const wasInView = this.selected && this.isInView(this.selected);
      this.centre(...this.middle());
      if (wasInView) this.keepSelectionInView();
    }
  }

  fit() {
    if (!this.axes) return;
    const [columns, rows] = this.axes.map(({ length }) => length);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.scale = this.fittedScale = Math.min((width - 100) / columns, (height - 50) / rows, 40);
    this.centre(columns / 2, rows / 2);
    this.isFitted = true;
  }

  centre(column, row) {
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.left = this.canvas.clientWidth / 2 - column * this.scale;
    this.top = this.canvas.clientHeight / 2 - row * this.scale;
    this.isFitted = false;
    this.redraw();
  }

  // The column and the row in the middle of the canvas, at the size that it last had.
  middle() {
    return [(this.size[0] / 2 - this.left) / this.scale, (this.size[1] / 2 - this.top) / this.scale];
  }

  // The zoom and the middle in chunk coordinates, as `look` takes them.
  camera() {
    if (this.isFitted || !this.chunks.length) return { zoom: this.selected ? "fit" : undefined };
    const coordinate = (place, { places }) => convert(place, [...places.values()], [...places.keys()]);
    const centre = this.middle().map((place, index) => Number(coordinate(place, this.axes[index]).toFixed(2)));
    return { zoom: Number(this.scale.toPrecision(5)), centre };
  }

  look(scale, centre) {
    if (!this.chunks.length) return;
    this.scale = this.allowed(scale);
    this.centre(...this.axes.map(({ places }, index) => convert(centre[index], [...places.keys()], [...places.values()])));
  }

  allowed(scale) {
    return Math.min(Math.max(scale, this.fittedScale / 2), MOST_PIXELS);
  }

  select(chunk) {
    this.selected = chunk;
    this.redraw();
    this.onSelect(chunk);
  }

  // Makes the selection large enough to see, in the middle unless the whole map already is.
  reveal() {
    if (this.isFitted && this.scale >= REVEALED_PIXELS) return;
    this.scale = Math.max(this.scale, REVEALED_PIXELS);
    this.centre(this.selected.column + 0.5, this.selected.row + 0.5);
  }

  // Zooms with no pointer to go by: on the selection, or else on a chunk rather than on empty space.
  step(factor) {
    const chunk = this.selected || this.central();
    if (!chunk) return;
    this.scale = this.allowed(this.scale * factor);
    this.centre(chunk.column + 0.5, chunk.row + 0.5);
    this.onChange();
  }

  central() {
    const [column, row] = this.middle();
    return cheapest(this.chunks, (chunk) => Math.hypot(chunk.column + 0.5 - column, chunk.row + 0.5 - row));
  }

  // The next chunk in line, across any gap; or else the nearest on that side, so that no island is cut off.
  neighbour(from, [dx, dz]) {
    const ahead = (chunk) => (chunk.column - from.column) * dx + (chunk.row - from.row) * dz;
    const aside = (chunk) => Math.abs((chunk.column - from.column) * dz + (chunk.row - from.row) * dx);
    const candidates = this.chunks.filter((chunk) => ahead(chunk) > 0);
    return cheapest(candidates, (chunk) => (aside(chunk) ? Infinity : ahead(chunk)))
      || cheapest(candidates, (chunk) => ahead(chunk) + aside(chunk));
  }

  walk(direction) {
    const next = this.selected ? this.neighbour(this.selected, direction) : this.central();
    if (!next) return;
    this.select(next);
    this.restPointer();
    this.keepSelectionInView();
    this.onChange();
  }

  isInView(chunk) {
    const isInside = (at, index) => at > REVEALED_PIXELS && at < this.size[index] - REVEALED_PIXELS;
    return this.pointOf(chunk).every(isInside);
  }

  keepSelectionInView() {
    const chunk = this.selected;
    if (chunk && !this.isInView(chunk)) this.centre(chunk.column + 0.5, chunk.row + 0.5);
  }

  pan(dx, dy) {
    Object.assign(this, { left: this.left + dx, top: this.top + dy, isFitted: false });
    this.redraw();
    this.onChange();
  }

  zoom(factor, x, y) {
    const scale = this.allowed(this.scale * factor);
    this.left = x - (x - this.left) * scale / this.scale;
    this.top = y - (y - this.top) * scale / this.scale;
    Object.assign(this, { scale, isFitted: false });
    this.redraw();
    this.onChange();
  }

  // The middle of a chunk, in the canvas's own pixels.
  pointOf(chunk) {
    return [this.left + (chunk.column + 0.5) * this.scale, this.top + (chunk.row + 0.5) * this.scale];
  }

  // What the reader sees there. Zoomed out, that is a marker, or the heaviest chunk, which is drawn on top.
  chunkAt(x, y) {
    const marked = this.scale < REVEALED_PIXELS && this.markers.chunkAt(x, y);
    if (marked) return marked;
    const [column, row] = [(x - this.left) / this.scale - 0.5, (y - this.top) / this.scale - 0.5];
    const distance = (chunk) => Math.max(Math.abs(chunk.column - column), Math.abs(chunk.row - row));
    const reach = this.scale < AIMED_PIXELS ? LEAST_PIXELS / this.scale : 0.5;
    const near = this.chunks.filter((chunk) => distance(chunk) <= reach).sort((a, b) => distance(a) - distance(b));
    return cheapest(near, (chunk) => -(chunk.share ?? -1));
  }

  // The map may come to lie under a pointer that the reader has not aimed at anything.
  restPointer() {
    this.resting = {};
  }

  hover(x, y) {
    if (this.resting) {
      this.resting.at ??= [x, y];
      if (Math.hypot(x - this.resting.at[0], y - this.resting.at[1]) < RESTING_PIXELS) return;
      this.resting = null;
    }
    this.onHover(this.chunkAt(x, y));
  }

  listen() {
    const { canvas } = this;
    listenToPointers(canvas, {
      hover: (x, y) => this.hover(x, y),
      select: (x, y) => {
        this.resting = null;
        this.select(this.chunkAt(x, y));
        this.onChange();
      },
      pan: (dx, dy) => this.pan(dx, dy),
      zoom: (factor, x, y) => this.zoom(factor, x, y),
      wheelNeedsCtrl: true,
    });
    canvas.addEventListener("pointerleave", () => this.onHover(null));
    canvas.addEventListener("keydown", (event) => {
      const [direction, factor] = [ARROWS[event.key], ZOOM_KEYS[event.key]];
      // With a modifier, the key is the browser's: Back, or the page's own zoom.
      if (!(direction || factor) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (direction) this.walk(direction);
      else this.step(factor);
    });
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.groups && this.draw());
  }

  draw() {
    const { canvas, scale, left, top } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d"), style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(name);
    pen.scale(devicePixelRatio, devicePixelRatio);

    const size = Math.max(scale >= 8 ? Math.floor(scale) - 1 : Math.ceil(scale), LEAST_PIXELS);
    // A chunk that is drawn larger than it is stays centred on its place.
    const overhang = Math.max(size - Math.ceil(scale), 0) / 2;
    const each = (chunks, paint) => {
      for (const chunk of chunks) {
        const [x, y] = [Math.floor(left + chunk.column * scale - overhang), Math.floor(top + chunk.row * scale - overhang)];
        if (x > -size && y > -size && x < width && y < height) paint(x, y);
      }
    };
    this.groups.forEach((chunks, index) => {
      pen.fillStyle = index === SHADES ? colour("--faint") : shade(index / (SHADES - 1));
      each(chunks, (x, y) => pen.fillRect(x, y, size, size));
    });
    this.drawAxes(pen, colour, width, height);
    pen.setLineDash([]);
    // Two rings, so that one stands out on any colour, and wide enough to go round a marker.
    const margin = Math.max((20 - size) / 2, 1);
    for (const [name, lineWidth] of [["--page", 5], ["--text", 2]]) {
      Object.assign(pen, { strokeStyle: colour(name), lineWidth });
      each(this.selected ? [this.selected] : [], (x, y) => pen.strokeRect(x - margin, y - margin, size + 2 * margin, size + 2 * margin));
    }
    this.markers.draw(pen, colour, this);
  }

  // Dashed lines for closed gaps, and chunk coordinates along the top and the left.
  drawAxes(pen, colour, width, height) {
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "top";
    this.axes.forEach(({ gaps, starts }, isZ) => {
      const pixel = (place) => Math.round((isZ ? this.top : this.left) + place * this.scale);
      Object.assign(pen, { strokeStyle: colour("--line"), lineWidth: 1 });
      pen.setLineDash([4, 4]);
      pen.beginPath();
      for (const at of gaps.filter(() => this.scale * GAP >= 6).map((place) => pixel(place) + 0.5)) {
        pen.moveTo(isZ ? 0 : at, isZ ? at : 0);
        pen.lineTo(isZ ? width : at, isZ ? at : height);
      }
      pen.stroke();
      let free = isZ ? 16 : 0;
      for (const { place, value } of starts) {
        const at = pixel(place), label = `${isZ ? "z" : "x"} ${value}`, room = pen.measureText(label).width + 6;
        if (at < free || at > (isZ ? height : width)) continue;
        const [x, y] = isZ ? [0, at] : [at, 0];
        pen.fillStyle = colour("--ground");
        pen.fillRect(x, y, room, 15);
        pen.fillStyle = colour("--faint");
        pen.fillText(label, x + 3, y + 2);
        free = at + (isZ ? 24 : room + 10);
      }
    });
  }
}
