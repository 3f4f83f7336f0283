// Commands that the reader can copy, with the mouse or the keyboard.
/* global element */
/* exported codeWords, commandBox */

const COPIED_NOTICE_MS = 2000;

/**
 * Code whose lines break between words, and never at the hyphens of a flag.
 * @type {(text: string, className?: string) => HTMLElement}
 */
function codeWords(text, className = "") {
  const parts = text.split(/( +)/);
  const words = parts.map((part, index) => (index % 2 ? part : element("span", "word", part)));
  return element("code", className, ...words);
}

/**
 * A command with a button that copies it. Tab selects the command itself.
 * @param {string} text
 */
function commandBox(text) {
  const command = Object.assign(codeWords(text, "command"), { tabIndex: 0 });
  command.addEventListener("focus", () => getSelection()?.selectAllChildren(command));
  const button = Object.assign(element("button", "copy", "Copy"), { ariaLive: "polite" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page that was served over plain HTTP may not use the clipboard.
      command.focus();
      button.textContent = "Press Ctrl+C";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_NOTICE_MS);
  });
  return element("div", "command-box", command, button);
}
