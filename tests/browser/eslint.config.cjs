const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["src/cli/html/map.js", "src/cli/html/page.js"] },
  js.configs.recommended,
  // The page joins its scripts into one, so each says what it takes from the others and gives them.
  { files: ["src/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
