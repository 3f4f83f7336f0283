// How to mend the world: the steps above the findings, and the command of each finding.
/* global data, byId, codeWords, commandBox, element, prose */
/* exported showSteps, mendOf */

/** @type {Map<string, string>} Where the page shows each command, so that it shows none twice. */
const commandPlaces = new Map();

/** @type {(command: string, place: string) => HTMLElement} */
function firstShown(command, place) {
  commandPlaces.set(command, place);
  return commandBox(command);
}

/**
 * A finding's command, or else where the page has it already.
 * @type {(finding: Finding) => Content[]}
 */
function mendOf({ code, command }) {
  if (!command) return [];
  const place = commandPlaces.get(command);
  if (place) return [element("p", "mend", `The command ${place} mends this too.`)];
  return [element("p", "mend", "To plan its mend, run:"), firstShown(command, `under ${code}`)];
}

/** @param {Steps} steps */
function backupAdvice({ needs_backup: needsBackup, without_backup: commands }) {
  if (!needsBackup) return [];
  const meaning = element("p", "", "In place of ", codeWords("BACKUP"), ", put the path of a backup: a world, a zip, or a folder of them.");
  if (!commands.length) return [meaning, prose("If you have none, skip that command. Its finding says what the game will do.")];
  const offer = prose("If you have none, run this instead. It keeps what can be read, and gives up the rest for the game to make anew:");
  return [meaning, offer, ...commands.map((command) => firstShown(command, "for those without a backup"))];
}

/** @param {Steps} steps */
function showSteps(steps) {
  const list = element("ol", "");
  /** @param {Content[]} content */
  const step = (...content) => list.append(element("li", "", ...content));
  const forAll = data.command_for_all;
  step(prose("Stop the server, or close the game. Open a terminal in the folder where this report was made."));
  if (forAll) step(prose("Mend all that needs no decision from you:"), firstShown(forAll, "in step 2"));
  if (data.findings.some(({ command }) => command && command !== forAll)) {
    step(prose("Run the command of each finding below that you want mended."), ...backupAdvice(steps));
  }
  if (steps.is_zipped) step(prose("Copy the mended files to the server, and run `chunkpkt doctor` on a new zip of the world."));
  else step(prose("Check again, and then start the server:"), commandBox(steps.check_again));

  const plans = prose("Each `repair` command here changes nothing: it prints a plan with all that would be lost. "
    + "If you accept that, run the command that the plan ends with.");
  const zipped = prose("This world is in a zip, so a plan can only write a patch, and two patches cannot be combined. "
    + "If you need more than one command, unpack the zip and make this report again.");
  byId("steps").append(element("h2", "", "To mend this world"), plans, steps.is_zipped ? zipped : "", list);
}
