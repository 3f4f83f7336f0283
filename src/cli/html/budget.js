// Each handler's bytes against its budget. One chunk past it is a fault, so the peak leads.
/* global byId, element, mapLink, number, row */
/* exported showBudget */

// A bar shows up to this many budgets, so that one huge overrun does not flatten the others.
const MOST_BUDGETS = 2;

/**
 * As in the terminal, a share that lies exactly between two tenths goes to the even one. `toFixed`
 * rounds it up, which differs only for x.25, since a float cannot hold x.05, x.45, x.65 or x.85.
 * @type {(bytes: number, budget: number) => string}
 */
function percent(bytes, budget) {
  if (!budget) return "";
  const share = 100 * bytes / budget;
  return `${(share % 1 === 0.25 ? share - 0.05 : share).toFixed(1)}%`;
}

/**
 * `mean` and `peak` are shares of the budget, and the whole bar is `span` budgets long.
 * @type {(mean: number, peak: number, span: number) => HTMLElement}
 */
function bar(mean, peak, span) {
  const shares = { over: peak > 1 ? peak : 0, peak: Math.min(peak, 1), mean: Math.min(mean, 1), limit: 1 };
  return element("div", "bar", ...Object.entries(shares).map(([kind, share]) => {
    const part = element("div", kind);
    part.style.width = `${100 * Math.min(share / span, 1)}%`;
    return part;
  }));
}

/** @param {Usage} usage */
function showBudget(usage) {
  const chunks = Math.max(usage.chunks, 1);
  /** @type {Handler[]} */
  const lines = [
    ...usage.handlers,
    { name: "(framing)", budget: usage.framing_budget, bytes: usage.framing_bytes, peak_bytes: Math.round(usage.framing_bytes / chunks) },
    { ...usage, name: "total", bytes: usage.payload_bytes },
  ];
  const span = Math.min(Math.max(1, ...lines.map(({ budget, peak_bytes: peak }) => (budget ? peak / budget : 0))), MOST_BUDGETS);
  /** @type {(handler: Handler, index: number) => HTMLElement} */
  const line = ({ name, budget, bytes, peak_bytes: peak, peak_chunk: at }, index) => row([
    name,
    element("strong", budget && peak > budget ? "error" : "", percent(peak, budget)),
    budget ? bar(bytes / chunks / budget, peak / budget, span) : "",
    number(peak),
    number(budget),
    number(bytes / chunks),
    percent(Math.round(bytes / chunks), budget),
    at ? mapLink(`${at.dimension} ${at.x},${at.z}`, at.dimension, at) : "",
  ], index === lines.length - 1 ? "total" : "");
  const headings = ["handler", "peak used", "", "peak", "budget", "mean", "mean used", "heaviest chunk"];
  byId("budget").append(row(headings, "", "th"), ...lines.map(line));
  const [worst, excess] = [usage.worst_case_bytes, usage.worst_case_bytes - usage.budget];
  const worstCase = `The worst case is ${number(worst)} of ${number(usage.budget)} bytes`;
  byId("worst-case").append(
    excess > 0
      ? element("strong", "error", `${worstCase}: ${number(excess)} over the budget.`)
      : `${worstCase}.`,
  );
  byId("usage").hidden = false;
}
