// The slider and the play button.
/* global byId */
/* exported Player */

// A move takes 16 of the game's 20 ticks a second.
const GAME_STEPS_PER_SECOND = 20 / 16;
// A longer run is played faster than in the game, unless the reader chooses otherwise.
const SHORT_RUN = 12;

class Player {
  /**
   * @param {number} last The slider's last position.
   * @param {(position: number, progress: number) => void} show
   */
  constructor(last, show) {
    this.last = last;
    this.show = show;
    /** A position of the slider, and the share of the move that leads on from it. */
    this.time = 0;
    /** @type {number | null} The next frame of the animation, while it plays. */
    this.request = null;
    this.slider = Object.assign(/** @type {HTMLInputElement} */ (byId("position")), { max: String(last) });
    this.speed = Object.assign(/** @type {HTMLSelectElement} */ (byId("speed")), { value: last > SHORT_RUN ? "4" : "1" });

    byId("player").hidden = last === 0;
    this.slider.addEventListener("input", () => this.goTo(this.slider.valueAsNumber));
    byId("play").addEventListener("click", () => this.toggle());
    byId("previous").addEventListener("click", () => this.stepBy(-1));
    byId("next").addEventListener("click", () => this.stepBy(1));
  }

  /** @param {number} steps */
  stepBy(steps) {
    this.goTo(Math.floor(this.time) + steps);
  }

  /**
   * Stops playing, at `position`.
   * @param {number} position
   */
  goTo(position) {
    if (this.request !== null) cancelAnimationFrame(this.request);
    this.request = null;
    byId("play").textContent = "Play";
    this.setTime(Math.max(0, Math.min(this.last, position)));
  }

  toggle() {
    if (this.request !== null) return this.goTo(Math.round(this.time));
    if (this.time === this.last) this.setTime(0);
    byId("play").textContent = "Pause";
    this.request = requestAnimationFrame((now) => this.advance(now, now));
  }

  /**
   * @param {number} before The time of the last frame, in milliseconds.
   * @param {number} now
   */
  advance(before, now) {
    // A hidden tab gets no frames, and should go on where it was.
    const seconds = Math.min((now - before) / 1000, 0.25);
    const time = this.time + seconds * GAME_STEPS_PER_SECOND * Number(this.speed.value);
    if (time >= this.last) return this.goTo(this.last);
    this.request = requestAnimationFrame((next) => this.advance(now, next));
    this.setTime(time);
  }

  /** @param {number} time */
  setTime(time) {
    this.time = time;
    this.slider.valueAsNumber = Math.floor(time);
    this.show(Math.floor(time), time % 1);
  }
}
