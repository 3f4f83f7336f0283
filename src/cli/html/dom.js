// Elements and numbers. Everything from the world reaches the page as a text node, never as markup.
/* exported byId, number, count, element, row, folded */

/** @typedef {Node | string} Content */

// How many more items a folded list shows each time it is asked.
const UNFOLD_STEP = 200;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {number} value */
const number = (value) => Math.round(value).toLocaleString("en-US");

/** @type {(value: number, noun: string) => string} */
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/**
 * Spells out the characters that would hide or reorder the text around them.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (odd) => `\\u${odd.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Content} children
 */
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

/** @param {Content[]} cells */
function row(cells, className = "", tag = "td") {
  return element("tr", className, ...cells.map((cell) => element(tag, "", cell)));
}

/**
 * Puts the `first` few of `items` in `list`, with a button for the rest.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => HTMLElement} render
 */
function folded(list, items, first, render) {
  const button = element("button", "more");
  let shown = 0;
  /** @param {number} more */
  const unfold = (more) => {
    const nodes = items.slice(shown, shown + more).map(render);
    list.append(...nodes);
    shown += nodes.length;
    const left = items.length - shown;
    button.textContent = left > UNFOLD_STEP ? `Show ${UNFOLD_STEP} more of ${number(left)}` : `Show ${left} more`;
    button.hidden = left === 0;
    return nodes;
  };
  // The button may be gone afterwards, so the focus goes on to what it revealed.
  button.addEventListener("click", () => Object.assign(unfold(UNFOLD_STEP)[0], { tabIndex: -1 }).focus());
  unfold(Math.min(first, UNFOLD_STEP));
  return element("div", "", list, button);
}
