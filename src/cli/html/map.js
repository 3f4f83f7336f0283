"use strict";

// A run of empty rows or columns longer than this is drawn this wide.
const GAP = 6;
// Where zoomed out, a chunk is still this many pixels wide, so that a lone one can be seen.
const LEAST_PIXELS = 3;
const MOST_PIXELS = 96;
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

class ChunkMap {
  constructor(canvas, onHover, onSelect) {
    Object.assign(this, { canvas, onHover, onSelect, chunks: [], selected: null, scale: 1, left: 0, top: 0 });
    this.listen();
    new ResizeObserver(() => (this.isFitted ? this.fit() : this.redraw())).observe(canvas);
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

  // `share` gives each readable chunk a value from 0 to 1. The heaviest are drawn last, on top.
  colour(share) {
    this.groups = Array.from({ length: SHADES + 1 }, () => []);
    for (const chunk of this.chunks) {
      this.groups[chunk.payload ? Math.round(share(chunk) * (SHADES - 1)) : SHADES].push(chunk);
    }
    this.redraw();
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
    this.left = this.canvas.clientWidth / 2 - column * this.scale;
    this.top = this.canvas.clientHeight / 2 - row * this.scale;
    this.isFitted = false;
    this.redraw();
  }

  select(chunk, bringIntoView) {
    this.selected = chunk;
    if (chunk && bringIntoView) {
      this.scale = Math.max(this.scale, 16);
      this.centre(chunk.column + 0.5, chunk.row + 0.5);
    }
    this.redraw();
    this.onSelect(chunk);
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.fittedScale / 2), MOST_PIXELS);
    this.left = x - (x - this.left) * scale / this.scale;
    this.top = y - (y - this.top) * scale / this.scale;
    Object.assign(this, { scale, isFitted: false });
    this.redraw();
  }

  // The middle of a chunk, in the canvas's own pixels.
  pointOf(chunk) {
    return [this.left + (chunk.column + 0.5) * this.scale, this.top + (chunk.row + 0.5) * this.scale];
  }

  chunkAt(x, y) {
    const [column, row] = [(x - this.left) / this.scale - 0.5, (y - this.top) / this.scale - 0.5];
    let nearest = null, least = Math.max(0.5, LEAST_PIXELS / this.scale);
    for (const chunk of this.chunks) {
      const distance = Math.max(Math.abs(chunk.column - column), Math.abs(chunk.row - row));
      if (distance <= least) [nearest, least] = [chunk, distance];
    }
    return nearest;
  }

  listen() {
    const { canvas } = this;
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      drag = { x: event.offsetX, y: event.offsetY, left: this.left, top: this.top, hasMoved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return this.onHover(this.chunkAt(event.offsetX, event.offsetY));
      const [dx, dy] = [event.offsetX - drag.x, event.offsetY - drag.y];
      drag.hasMoved ||= Math.hypot(dx, dy) > 4;
      if (!drag.hasMoved) return;
      Object.assign(this, { left: drag.left + dx, top: drag.top + dy, isFitted: false });
      this.redraw();
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.hasMoved) this.select(this.chunkAt(event.offsetX, event.offsetY));
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
    canvas.addEventListener("pointerleave", () => this.onHover(null));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.1 : 0.003)), event.offsetX, event.offsetY);
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!step) return;
      event.preventDefault();
      const from = this.selected;
      const next = from ? this.chunks.find(({ x, z }) => x === from.x + step[0] && z === from.z + step[1]) : this.chunks[0];
      if (next) this.select(next, true);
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

    const size = Math.max(Math.ceil(scale) - (scale >= 8 ? 1 : 0), LEAST_PIXELS);
    const each = (chunks, paint) => {
      for (const chunk of chunks) {
        const [x, y] = [Math.floor(left + chunk.column * scale), Math.floor(top + chunk.row * scale)];
        if (x > -size && y > -size && x < width && y < height) paint(x, y);
      }
    };
    this.groups.forEach((chunks, index) => {
      pen.fillStyle = index === SHADES ? colour("--faint") : shade(index / (SHADES - 1));
      each(chunks, (x, y) => pen.fillRect(x, y, size, size));
    });
    // A mark inside the chunk leaves its colour to be seen; a small chunk is painted over.
    pen.strokeStyle = pen.fillStyle = colour("--flag");
    pen.lineWidth = size >= 16 ? 2 : 1;
    const inset = pen.lineWidth / 2, flagged = this.chunks.filter((chunk) => chunk.flags);
    each(flagged, (x, y) => (size >= 6 ? pen.strokeRect(x + inset, y + inset, size - 2 * inset, size - 2 * inset) : pen.fillRect(x + 1, y + 1, 1, 1)));
    // A few small ones would be lost among the rest, so they are ringed.
    each(size < 6 && flagged.length <= 50 ? flagged : [], (x, y) => pen.strokeRect(x - 4.5, y - 4.5, size + 9, size + 9));
    pen.strokeStyle = colour("--text");
    pen.lineWidth = 2;
    each(this.selected ? [this.selected] : [], (x, y) => pen.strokeRect(x - 2, y - 2, size + 4, size + 4));
    this.drawAxes(pen, colour, width, height);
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
