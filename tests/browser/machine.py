#!/usr/bin/env python3
"""machine.py BINARY [SCREENSHOT]: tests the page of `structure --html` in headless Chromium.

With SCREENSHOT, it also saves a picture of the bore's page there.
"""
import json
import random
import sys
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium
from pages import MARKUP, PHONE, PageTest, run

PLATFORM = ["4", "70", "4", "fixtures/demo"]
INCHWORM = ["0", "70", "0", "--then", "-1,70,1", "--empty", "--plan", "fixtures/plans/inchworm.txt"]
BORE = [*INCHWORM[:-1], "fixtures/plans/bore.txt"]
STUCK_BORE = [*BORE, "--set", "20,70,2=obsidian", "--steps", "100"]


def typed(pos):
    return ",".join(map(str, pos))


def place(row):
    return [row["x"], row["y"], row["z"]]


def report_of(*arguments):
    return json.loads(run("structure", *arguments, "--format", "json").stdout)


def random_plan(rng):
    """An inchworm drive with random parts on it, in a field of random blocks."""
    parts = ["frame", "frame", "frame:east", "frame:up,south", "bed", "bed", "breaker:east", "breaker:south", "motor:up:east", "chest"]
    lines = ["0,70,0 = motor:south:east", "0,70,1 = frame:east", "-1,70,1 = motor:north:east", "0,71,1 = frame"]
    lines += [f"{rng.randrange(-1, 2)},{rng.randrange(72, 74)},{rng.randrange(3)} = {rng.choice(parts)}" for _ in range(14)]
    field = ["torch", "bed", "frame", "glass", "dirt"]
    lines += [f"{rng.randrange(3, 9)},{rng.randrange(71, 76)},{rng.randrange(-1, 5)} = {rng.choice(field)}" for _ in range(16)]
    return "\n".join(lines)


class Machine(PageTest):
    def machine(self, *arguments, **view):
        return self.report("structure", *arguments, exits=0, **view)

    def planned(self, *lines):
        plan = self.folder / "plan.txt"
        plan.write_text("\n".join(lines))
        return ["--empty", "--plan", plan]

    def point_of(self, *pos):
        return self.browser.evaluate(f"""(() => {{
            const box = canvas.getBoundingClientRect(), [x, y] = view.projection()({list(pos)});
            return [box.left + x, box.top + y];
        }})()""")

    def pixel(self, *pos):
        return self.browser.evaluate(f"""(() => {{
            const pen = new OffscreenCanvas(1, 1).getContext("2d");
            pen.drawImage(canvas, ...view.projection()({list(pos)}).map((at) => -Math.floor(at)));
            return [...pen.getImageData(0, 0, 1, 1).data];
        }})()""")

    def assert_colour(self, pos, expected):
        """The sides of a block are shaded, so only the proportions of red, green and blue count."""
        seen = self.pixel(*pos)[:3]
        for part, wanted in zip(seen, expected):
            self.assertAlmostEqual(part / max(*seen, 1), wanted / max(expected), delta=0.1, msg=f"{seen} at {pos}")

    def drawn(self, role):
        return sorted(self.browser.evaluate(f"view.items().filter((item) => item.role === '{role}').map((item) => item.block.pos)"))

    def load(self):
        return sorted(self.browser.evaluate("[...clip.load].map((block) => block.pos)"))

    def camera(self):
        return self.browser.evaluate("({ ...view.camera, ...view.offset })")

    def slide(self, slider, value):
        self.browser.evaluate(f"byId('{slider}').value = {value}; byId('{slider}').dispatchEvent(new Event('input'))")
        self.browser.settle()

    def press(self, *keys):
        self.browser.evaluate("canvas.focus()")
        self.browser.press(*keys)

    def test_parts_show_which_way_they_face_and_marks_stand_out(self):
        self.machine("0", "70", "0", "--motor", *self.planned(
            "0,70,0 = motor:up:east", "0,71,0..0,71,2 = frame", "0,71,1 = frame:east", "0,71,3 = frame:south,east",
            "0,72,0 = breaker:east", "1,71,3 = stone", "1,71,1 = glass"))
        self.press(*["ArrowRight"] * 4, *["ArrowUp"] * 2)
        blue, yellow, white, grey = (63, 116, 224), (255, 210, 63), (255, 255, 255), (89, 98, 111)
        self.assert_colour((0, 71, 3.5), (39, 185, 176))
        self.assert_colour((1.35, 71.35, 3.5), (245, 48, 79))
        self.press(*["ArrowLeft"] * 24)
        self.assert_colour((1.35, 71.35, 0.5), (255, 133, 23))
        # The band is beside the working face, and the arrow's wide end is towards the east.
        for pos, colour in [((0, 70.42, -0.5), yellow), ((0, 69.58, -0.5), blue), ((0.05, 69.85, -0.5), white), ((-0.1, 69.82, -0.5), blue)]:
            self.assert_colour(pos, colour)
        self.assertGreater(self.pixel(0.15, 72, -0.5)[0], 150)
        self.assert_colour((-0.3, 72, -0.5), grey)
        for entry in ["frame", "cover", "motor", "breaker", "in the way", "destroyed"]:
            self.assertIn(entry, self.text("legend"))

    def test_a_frame_can_be_seen_through(self):
        self.machine("0", "70", "0", *self.planned("0,70,0 = frame"))
        self.click_on("#from-above")
        self.assertEqual((self.pixel(0.44, 70.5, 0)[3], self.pixel(0.25, 70.5, 0.02)[3]), (255, 0))
        self.assertFalse(self.browser.evaluate("byId('player').checkVisibility()"))

    def test_a_click_names_a_block_and_says_what_holds_it_or_why_it_stays(self):
        self.machine(*PLATFORM, "--motor")
        self.browser.click(*self.point_of(6, 72.5, 6))
        for words in ["bed at 6 72 6", "minecraft:bed", "frame at 4 71 4 grabs frame at 4 71 5", "the latch on line 5 holds it"]:
            self.assertIn(words, self.text("selected"))
        self.click_on("#step button", "stone at 8 71 5")
        self.assertIn("east: that side has a cover", self.text("selected"))
        self.click_on("#selected button", "frame at 7 71 5")
        self.assertIn("Covers: south, east", self.text("selected"))
        self.press("Escape")
        self.assertIn("Click a block", self.text("selected"))

    def test_every_step_and_every_reason_is_that_of_the_command(self):
        compared_steps = 0
        for seed in range(8):
            rng = random.Random(seed)
            arguments = ["0", "70", "0", "--then", "-1,70,1", *self.planned(random_plan(rng))]
            self.machine(*arguments, "--steps", "14")
            steps = self.browser.evaluate("lastStep.number")
            compared_steps += steps
            for step in [steps, *rng.sample(range(1, steps + 1), min(steps, 3))]:
                self.slide("position", step - 1)
                shown = self.browser.evaluate("""clip.blocks.filter((block) => clip.exists(block) && !clip.list("broken").includes(block)).map((block) => ({
                    pos: block.pos, name: block.kind.name, moves: clip.load.has(block),
                    reasons: reasonsFor(clip, block).map(({ from, to, contact }) => [from.pos, to.pos, contact.because]),
                }))""")
                report = report_of(*arguments, "--steps", str(step), *[f"--why={typed(block['pos'])}" for block in shown])
                told = [{"pos": place(why), "name": why["name"], "moves": why["moves"],
                         "reasons": [[place(reason["from"]), place(reason["to"]), reason["because"]] for reason in why["reasons"]]}
                        for why in report["why"]]
                self.assertEqual(shown, told, (seed, step))
                for role in ["obstacles", "crushed"]:
                    self.assertEqual(self.drawn(role), sorted(map(place, report["run"]["last"][role])), (seed, step))
                self.assertEqual(self.drawn("broken"), sorted(place(row) for row in report["run"]["broken"] if row["step"] == step))
        self.assertGreater(compared_steps, 50)

    def test_the_verdicts_step_is_one_click_away(self):
        self.machine(*STUCK_BORE)
        self.assertIn("Step 1 of 35", self.text("step"))
        self.click_on("#to-verdict")
        self.assertIn("Step 35 of 35", self.text("step"))
        self.assertEqual(self.drawn("obstacles"), [[20, 70, 2]])
        self.click_on("#previous")
        self.assertEqual((self.drawn("obstacles"), len(self.drawn("broken"))), ([], 8))

    def test_play_runs_to_the_end_and_can_be_paused(self):
        self.machine(*BORE, "--steps", "20")
        self.click_on("#play")
        self.assertEqual(self.text("play"), "Pause")
        self.press(" ")
        self.assertEqual((self.text("play"), self.browser.evaluate("view.progress")), ("Play", 0))
        self.browser.evaluate("byId('speed').value = 64")
        self.click_on("#play")
        self.browser.evaluate("new Promise(function wait(done) { player.request === null ? done() : setTimeout(wait, 20, done) })")
        self.assertIn("After step 20", self.text("step"))
        self.assertEqual(self.load(), sorted(map(place, report_of(*BORE, "--steps", "20")["run"]["blocks"])))
        self.browser.click(*self.point_of(12.5, 71, 2))
        self.assertIn("In step 20, it stays", self.text("selected"))

    def test_an_event_leads_to_its_step(self):
        self.machine(*INCHWORM, "--set", "5,70,0..5,71,1=air", "--steps", "20")
        self.click_on("#events button", "Step 11")
        self.assertIn("Picked up: 1 block\nstone at 5 70 2", self.text("step"))

    def test_layers_can_be_cut_and_terrain_is_dim_and_can_be_hidden(self):
        self.machine(*BORE, "--steps", "4")

        def layers():
            return sorted({y for _, y, _ in self.drawn("machine")})

        # The floor is paler than stone, and the near wall is cut away.
        self.assertGreater(min(self.pixel(2, 68.5, 4)), 170)
        self.assertEqual(([1, 70, 3] in self.drawn("terrain"), [-2, 70, -1] in self.drawn("terrain")), (False, True))
        self.click_on("#terrain")
        self.assertEqual(self.drawn("terrain"), [])
        self.slide("layer", 70)
        self.assertEqual((layers(), self.text("layer-name")), ([69, 70], "Up to y 70"))
        self.browser.click(*self.point_of(2, 70.5, 1))
        self.assertIn("block breaker at 2 70 1", self.text("selected"))
        self.click_on("#one-layer")
        self.assertEqual(layers(), [70])
        self.press("PageDown")
        self.assertEqual(layers(), [69])
        self.click_on("#one-layer")
        self.press(*["PageUp"] * 3)
        self.assertEqual((layers(), self.text("layer-name")), ([69, 70, 71], "All layers"))

    def test_the_mouse_turns_and_zooms_about_the_pointer(self):
        self.machine(*PLATFORM, "--motor")
        first, (x, y) = self.camera(), self.point_of(6, 72, 6)
        self.browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-200)
        self.assertGreater(self.camera()["scale"], first["scale"])
        for after, before in zip(self.point_of(6, 72, 6), (x, y)):
            self.assertAlmostEqual(after, before, delta=2)
        self.browser.drag((x, y), (x + 80, y + 30))
        self.assertLess(self.camera()["yaw"], first["yaw"])
        self.assertGreater(self.camera()["pitch"], first["pitch"])
        self.assertIn("Click a block", self.text("selected"))
        self.click_on("#reset")
        self.assertEqual(self.camera(), first)

    def test_the_keyboard_turns_zooms_steps_and_selects(self):
        self.machine(*INCHWORM, "--steps", "99")
        first = self.camera()
        self.press("ArrowLeft", "ArrowDown", "+")
        for name in ["yaw", "pitch", "scale"]:
            self.assertGreater(self.camera()[name], first[name])
        self.press("n", "n", "p", ".", ".", ".", ",")
        self.assertIn("Step 3 of 9", self.text("step"))
        self.assertIn("motor at 1 70 0", self.text("selected"))
        self.press("End")
        self.assertIn("In the way: 2 blocks", self.text("step"))

    def test_on_a_phone_it_fits_and_fingers_turn_zoom_and_select(self):
        self.machine(*STUCK_BORE, scheme="dark", **PHONE)
        self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), PHONE["size"][0])
        first, (x, y) = self.camera(), self.point_of(2, 71.5, 1)
        self.browser.touch([(x, y)])
        self.assertIn("block breaker at 2 71 1", self.text("selected"))
        self.browser.touch([(x - 20, y), (x + 20, y)], [(x - 40, y), (x + 40, y)])
        self.assertAlmostEqual(self.camera()["scale"], 2 * first["scale"], delta=0.1)
        self.assertEqual(self.camera()["yaw"], first["yaw"])
        self.browser.touch([(x, y)], [(x - 50, y)])
        self.assertGreater(self.camera()["yaw"], first["yaw"])

    def test_a_name_stays_text(self):
        name = "Demo:" + MARKUP.replace("=", " ")
        self.machine("0", "70", "0", "--push", "east", *self.planned(f"0,70,0..1,70,0 = {name}"))
        self.press("n")
        for element in ["sentence", "step", "selected"]:
            self.assertIn(name, self.text(element))
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_air_and_the_edge_of_the_world_have_a_page_too(self):
        self.machine("0", "70", "0", "--empty")
        self.assertIn("is air", self.text("sentence"))
        self.machine("-29999999,254,29999999", "--push", "up", "--steps", "5", *self.planned("-29999999,254,29999999 = frame"))
        self.press("End")
        self.assertIn("the edge of the world at -29999999 256 29999999", self.text("step"))

    def test_2048_blocks_and_1000_steps_fit_in_a_small_page(self):
        page = self.machine("0", "70", "0", "--steps", "1000", *self.planned(
            "-1030,69,-2..1010,70,3 = stone", "0,70,0 = motor:up:east",
            "-1023,71,0..0,71,1 = frame:down", "-1023,71,0..0,71,0 = frame:none", "-1030,70,0..-1,70,0 = air", "1,70,0..1010,70,0 = air"))
        self.assertLess(page.stat().st_size, 1_000_000)
        self.assertEqual(self.text("notes"), "")
        self.click_on("#to-verdict")
        self.assertEqual(self.load(), [[x, 71, z] for x in range(-23, 1001) for z in (0, 1)])

    def test_past_its_limits_it_shows_what_it_can_and_says_so(self):
        self.machine("0", "70", "0", "--push", "east", "--steps", "6000", *self.planned("0,70,0 = frame", "5500,70,0 = glass"))
        self.assertIn("Steps 5,001 to 5,999 are left out", self.text("notes"))
        self.slide("position", 4999)
        self.assertEqual(self.load(), [[4999, 70, 0]])
        self.press(".")
        self.assertIn("Step 6,000 of 6,000", self.text("step"))
        self.assertEqual(self.load(), [[5999, 70, 0], [6000, 70, 0]])

        page = self.machine("0", "70", "0", *self.planned("0,70,0..24,94,24 = frame"))
        self.assertIn("Only the 10,000 blocks nearest the start are shown, of 15,625", self.text("notes"))
        self.assertEqual((len(self.drawn("machine")), self.drawn("terrain")), (10_000, []))
        self.assertLess(page.stat().st_size, 1_000_000)


def save_screenshot(path):
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "bore.html")
        run("structure", *STUCK_BORE, "--html", page)
        browser = Chromium()
        browser.open(page, size=(1280, 778))
        browser.evaluate("byId('details').hidden = true")
        browser.evaluate("player.goTo(player.last); select([...clip.load].find((block) => block.pos.join() === '19,71,2'))")
        browser.settle()
        browser.screenshot(path)
        browser.close()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        save_screenshot(Path(sys.argv[2]))
    unittest.main(argv=sys.argv[:1])
