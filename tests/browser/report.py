#!/usr/bin/env python3
"""report.py BINARY [SCREENSHOT]: tests the pages of `audit --html` and `doctor --html` in headless Chromium.

With SCREENSHOT, it also saves a picture of the sick world's page there.
"""
import json
import os
import random
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

from chromium import Chromium
from pages import BINARY, MARKUP, PHONE, ROOT, PageTest, run

DEMO = ROOT / "fixtures/demo"
# Relative to ROOT, where the binary is run, so that the page names no other folder.
SICK = "fixtures/sick"
# Its handler is over budget in chunk 3,1 of the demo world, and in others after it.
HEAT = ["--registry", "fixtures/heat.toml"]
SMALL_WINDOW = (683, 650)
# The bit of the key in the `modifiers` of an input event.
CTRL = 2
CLIPBOARD = ["clipboardReadWrite", "clipboardSanitizedWrite"]
REGISTRY = """extends = "foundation"
[[handler]]
name = "heat"
tag = "Heat"
per = "chunk"
max_bytes = 1000
"""


def tag(kind, name, body):
    return bytes([kind]) + struct.pack(">H", len(name)) + name.encode() + body


def compounds(name, items):
    return tag(9, name, b"\x0a" + struct.pack(">i", len(items)) + b"".join(item + b"\0" for item in items))


def array(name, data):
    return tag(7, name, struct.pack(">i", len(data)) + data)


def integers(**values):
    return b"".join(tag(3, name, struct.pack(">i", value)) for name, value in values.items())


def thing(name, x, y, z, more=b""):
    return tag(8, "id", struct.pack(">H", len(name.encode())) + name.encode()) + integers(x=x, y=y, z=z) + more


def record(level_tags=b"", y=0):
    """A chunk of one stone section at `y`, or with None of no section. Its position is its slot's."""
    arrays = [("Blocks", b"\1" * 4096), ("Data", bytes(2048)), ("BlockLight", bytes(2048)), ("SkyLight", bytes(2048))]
    section = tag(1, "Y", bytes([y or 0])) + b"".join(array(name, data) for name, data in arrays)
    data = zlib.compress(tag(10, "", tag(10, "Level", compounds("Sections", [] if y is None else [section]) + level_tags + b"\0") + b"\0"))
    return struct.pack(">ib", len(data) + 1, 2) + data


def write_region(path, records):
    """`records` has one for each slot that is used. Slots with the same record share its sectors."""
    locations, body = {}, b""
    for data in dict.fromkeys(records.values()):
        sectors = len(data) // 4096 + 1
        locations[data] = (2 + len(body) // 4096) << 8 | sectors
        body += data.ljust(4096 * sectors, b"\0")
    header = b"".join(struct.pack(">I", locations.get(records.get(slot), 0)) for slot in range(1024))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + bytes(4096) + body)


STONE = record()
DAMAGED = struct.pack(">ib", 5, 2) + b"junk"
OVERSIZED = array("blob", random.Random(1).randbytes(40_000))


class Report(PageTest):
    def audit(self, world, *options, exits=0, **view):
        return self.report("audit", world, *options, "--allow", "chunk-misplaced,sectors-overlap", exits=exits, **view)

    def doctor(self, world, *options, exits=1, **view):
        return self.report("doctor", world, *options, exits=exits, **view)

    def world(self, records, regions=1):
        """A row of regions, each with the same records."""
        for x in range(regions):
            write_region(self.folder / f"world/region/r.{x}.0.mca", records)
        return self.folder / "world"

    def point_of(self, x, z):
        return self.browser.evaluate(f"""(() => {{
            const box = map.canvas.getBoundingClientRect(), [x, y] = map.pointOf(map.chunks.find((c) => c.x === {x} && c.z === {z}));
            return [box.left + x, box.top + y];
        }})()""")

    def pixel(self, x, y):
        return self.browser.evaluate(f"""(() => {{
            const box = map.canvas.getBoundingClientRect(), pen = new OffscreenCanvas(1, 1).getContext("2d");
            pen.drawImage(map.canvas, Math.round(box.left - {x}), Math.round(box.top - {y}));
            return [...pen.getImageData(0, 0, 1, 1).data];
        }})()""")

    def choose(self, element, label):
        self.browser.evaluate(f"""byId("{element}").selectedIndex = [...byId("{element}").options].findIndex((o) => o.text === "{label}");
            byId("{element}").dispatchEvent(new Event("change"))""")
        self.browser.settle()

    def commands(self, section):
        return self.browser.evaluate(f"[...document.querySelectorAll('#{section} .command')].map((node) => node.innerText)")

    def focused(self):
        return self.browser.evaluate("document.activeElement.innerText")

    def is_wholly_on_screen(self, selector):
        box = self.browser.evaluate(f"""(() => {{
            const box = document.querySelector("{selector}").getBoundingClientRect();
            return [box.top, innerHeight - box.bottom];
        }})()""")
        return min(box) > -1

    def is_on_screen(self, x, z):
        return self.browser.evaluate("document.elementFromPoint({}, {})?.id".format(*self.point_of(x, z))) == "map"

    def address(self):
        """Once the page has had the time to save its last change."""
        return self.browser.evaluate("new Promise((done) => setTimeout(() => done(location.hash), SAVE_INTERVAL_MS))")

    def view(self):
        """All that the reader sees of the view, with the map as a picture."""
        controls = self.browser.evaluate("[...document.querySelectorAll('select, input')].map((c) => c.checked ?? c.value)")
        picture = zlib.crc32(self.browser.evaluate("map.canvas.toDataURL()").encode())
        return controls, self.text("chunk"), self.text("legend"), self.text("heaviest"), picture

    def test_a_click_shows_the_chunk_under_it_with_the_bytes_that_encode_gives(self):
        self.audit(DEMO)
        # Found from the picture alone: 11 x 11 chunks of 40 pixels, with chunk 0,0 in the middle.
        x, y = self.browser.evaluate("(({ left, top, width, height }) => [left + width / 2, top + height / 2])(map.canvas.getBoundingClientRect())")
        self.browser.click(x + 3 * 40, y - 2 * 40)
        encoded = json.loads(subprocess.check_output([BINARY, "encode", DEMO, "--chunk", "3,-2", "--format", "json"]))
        self.assertIn("Chunk 3,-2", self.text("chunk"))
        for name, size in [(h["name"], h["bytes"]) for h in encoded["handlers"]] + [("payload bytes", encoded["payload_bytes"])]:
            self.assertIn(f"{name}\t{size:,}", self.text("chunk"))
        self.browser.mouse("mouseMoved", x, y)
        self.assertIn("Chunk 0,0", self.text("chunk"))

    def test_the_map_pans_and_zooms(self):
        self.audit(DEMO)
        x, y = self.point_of(1, 1)
        self.browser.drag((x, y), (x - 80, y + 40))
        self.browser.mouse("mouseWheel", x - 80, y + 40, deltaX=0, deltaY=-231, modifiers=CTRL)
        self.browser.click(x, y + 40)
        self.assertIn("Chunk 2,1", self.text("chunk"))

    def test_the_measure_changes_colours_and_legend(self):
        self.audit(DEMO)
        self.choose("mark", "no finding")
        before = self.pixel(*self.point_of(-1, 0))
        self.choose("measure", "stored bytes")
        self.assertIn("stored bytes", self.text("legend"))
        self.assertEqual(self.pixel(*self.point_of(-1, 0)), [253, 231, 37, 255])
        self.assertNotEqual(before, [253, 231, 37, 255])

    def test_a_finding_links_to_its_chunk_from_another_dimension(self):
        self.audit(DEMO, *HEAT, exits=1, scheme="dark", size=(1280, 1600))
        self.choose("dimension", "DIM-1")
        self.assertIn("DIM-1", self.text("chunk"))
        self.click_on("#findings a", "chunk")
        self.assertIn("Chunk 3,1", self.text("chunk"))
        self.assertIn("handler-over-budget", self.text("chunk"))
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(20, 24, 29)")

    def test_a_hundred_thousand_chunks_far_apart_stay_small_and_visible(self):
        for index in range(100):
            write_region(self.folder / f"world/region/r.{index % 10 * 3000 - 9000}.{index // 10 * 5000}.mca", dict.fromkeys(range(1000), STONE))
        page = self.audit(self.folder / "world")
        self.assertLess(page.stat().st_size, 10_000_000)
        self.assertIn("100,000 chunks", self.text("summary"))
        far = (18000 * 32 + 16, 45000 * 32 + 16)
        self.assertEqual(self.pixel(*self.point_of(*far))[3], 255)
        self.browser.mouse("mouseWheel", *self.point_of(*far), deltaX=0, deltaY=-900, modifiers=CTRL)
        self.browser.click(*self.point_of(*far))
        self.assertIn("Chunk {},{}".format(*far), self.text("chunk"))

    def test_markup_from_a_world_stays_text(self):
        hostile = record(compounds("TileEntities", [thing(MARKUP + "\u202e", 0, 0, 0, OVERSIZED)]))
        write_region(self.folder / "world/<b>{{data}}&x=#/region/r.0.0.mca", {0: hostile, 1: DAMAGED})
        (self.folder / "world/region").mkdir()
        for page in (self.audit, self.doctor):
            page(self.folder / "world", exits=1)
            self.assertIn(MARKUP + "\\u202e", self.text("findings"))
            self.assertIn("<b>{{data}}", self.text("chunk"))
            self.click_on("#findings a", "block")
            self.assertIn(MARKUP, self.text("chunk"))
            self.assertEqual(self.browser.evaluate("document.querySelectorAll('img, b').length"), 0)

    def test_doctor_leads_with_the_verdict_and_the_findings_with_their_commands(self):
        self.doctor(SICK, "--format", "json", size=SMALL_WINDOW)
        said = json.loads(self.done.stdout)
        page = self.browser.evaluate("document.body.innerText")
        self.assertEqual(self.text("verdict"), said["verdict"])
        messages = [finding["message"].replace("`", "") for finding in said["findings"]]
        offsets = [page.index(text) for text in [said["verdict"], *messages, "Colour by"]]
        self.assertEqual(offsets, sorted(offsets))
        distinct = list(dict.fromkeys(finding["command"] for finding in said["findings"] if "command" in finding))
        self.assertEqual(self.commands("steps")[0], said["command"])
        self.assertEqual(self.commands("findings"), [command for command in distinct if command != said["command"]])
        self.assertLess(page.index("Stop the server"), page.index(messages[0]))
        for part in ("The command in step 2 mends this too.", "--remove-block 4,16,20", "put the path of a backup"):
            self.assertIn(part, page)

    def test_the_commands_of_a_page_leave_a_sound_world_with_a_backup_or_without(self):
        def run_pasted(command, *more):
            words = shlex.split(command.replace("BACKUP", f"{SICK}/backup"))
            self.assertEqual(words[0], "chunkpkt")
            self.assertNotIn("-o", words)
            return json.loads(run(*words[1:], *more).stdout)

        for has_backup in (True, False):
            world = shutil.copytree(ROOT / SICK / "world", self.folder / f"{has_backup}/New World")
            self.doctor(world)
            for_all, without_backup, check_again = self.commands("steps")
            own = [without_backup if "BACKUP" in command and not has_backup else command for command in self.commands("findings")]
            for command in (for_all, *own):
                # `--apply` waits for a world that was saved in the last minute.
                for file in world.rglob("*"):
                    os.utime(file, (0, 0))
                if apply := run_pasted(command, "--format", "json").get("apply"):
                    self.assertNotIn("error", run_pasted(apply, "--format", "json"))
            left = {finding["code"] for finding in run_pasted(check_again, "--format", "json")["findings"] if "command" in finding or finding["level"] == "error"}
            self.assertEqual(left, set() if has_backup else {"player-damaged"})

    def test_the_way_on_without_a_backup_moves_a_misplaced_chunk_and_a_zip_gets_its_own_steps(self):
        self.doctor(SICK)
        self.assertIn(f"chunkpkt repair {SICK} --relocate --salvage --drop-lost", self.commands("steps"))
        self.assertNotIn("unpack the zip", self.text("steps"))
        self.doctor(shutil.make_archive(self.folder / "world", "zip", ROOT / SICK / "world"))
        self.assertIn("unpack the zip", self.text("steps"))
        self.doctor(f"{SICK}/backup/region/r.0.0.mca", exits=0)
        self.assertEqual(self.text("steps"), "")

    def test_a_pointer_that_the_map_has_scrolled_under_shows_no_other_chunk_until_it_is_moved(self):
        self.doctor(SICK, size=SMALL_WINDOW)
        self.click_on("#findings a", "chunk 6,1")
        x, y = self.point_of(1, 0)
        for tremble in (0, 3, -6):
            self.browser.mouse("mouseMoved", x + tremble, y)
            self.assertIn("Chunk 6,1", self.text("chunk"))
        self.browser.mouse("mouseMoved", *self.point_of(3, 0))
        self.assertIn("Chunk 3,0", self.text("chunk"))

    def test_a_chunks_figures_are_in_view_in_a_low_and_in_a_narrow_window(self):
        for size in ((1366, 650), (700, 800)):
            for arguments, chunk in ((["doctor", SICK], "chunk 6,1"), (["audit", DEMO, *HEAT], "chunk 3,1")):
                self.report(*arguments, exits=1, size=size)
                self.click_on("#findings a", chunk)
                room = "byId('chunk').getBoundingClientRect().bottom - document.querySelector('.figures').getBoundingClientRect().bottom"
                self.assertGreaterEqual(self.browser.evaluate(room), 0, (size, chunk))
                self.assertTrue(self.is_wholly_on_screen("#chunk .figures"), (size, chunk))

    def test_a_teleport_over_the_void_or_onto_the_nethers_roof_says_so(self):
        def loadable(x, y):
            heights = tag(11, "HeightMap", struct.pack(">i", 256) + bytes(1024))
            return record(integers(xPos=x, zPos=0) + heights, y)

        records = {0: loadable(0, 0), 1: loadable(1, 7), 2: loadable(2, None)}
        write_region(self.folder / "world/DIM-1/region/r.0.0.mca", records)
        page = self.doctor(self.world(records), "--top", "9", exits=0)
        for words in ("over the void", "onto the roof"):
            self.assertIn(words, " ".join(self.done.stdout.split()))
        for dimension, x, expected in [("DIM-1", 0, []), ("DIM-1", 1, ["roof"]), ("overworld", 1, []), ("overworld", 2, ["void"])]:
            self.browser.open(page, fragment=f"#dimension={dimension}&chunk={x},0")
            self.assertIn("/tp", self.text("chunk"))
            self.assertEqual([word for word in ("roof", "void") if word in self.text("chunk")], expected)

    def test_back_undoes_a_change_of_dimension_or_measure(self):
        self.audit(DEMO, fragment="#chunk=3,1")
        # Once its history is full, Chromium drops the steps that no real click or key has made.
        self.browser.call("Page.resetNavigationHistory")
        views = []
        for control, label in (("measure", "stored bytes"), ("dimension", "DIM-1"), ("measure", "tile entities")):
            views.append((self.view(), control))
            self.choose(control, label)
        for view, control in reversed(views):
            self.browser.back()
            self.assertEqual((self.view(), self.browser.evaluate("document.activeElement.id")), (view, control))

    def test_a_link_to_a_dimension_or_chunk_that_the_page_lacks_says_so_and_selects_nothing(self):
        page = self.audit(DEMO)
        for fragment, said in [("#dimension=DIM7&chunk=1,1", "dimension DIM7, so it shows overworld"), ("#chunk=99,1", "chunk 99,1 in overworld")]:
            self.browser.open(page, fragment=fragment)
            self.assertEqual(self.text("not-found"), f"This report has no {said}.")
            self.assertNotIn("Chunk ", self.text("chunk"))
        self.choose("dimension", "DIM-1")
        self.assertTrue(self.browser.evaluate("byId('not-found').hidden"))

    def test_the_wheel_alone_scrolls_the_page_over_the_map(self):
        self.audit(DEMO, size=SMALL_WINDOW)
        scale = self.browser.evaluate("map.scale")
        self.browser.evaluate("window.scrolled = new Promise((done) => addEventListener('scroll', () => done(scrollY))); 0")
        self.browser.mouse("mouseWheel", *self.point_of(0, 0), deltaX=0, deltaY=120)
        self.assertEqual(self.browser.evaluate("map.scale"), scale)
        self.assertGreater(self.browser.evaluate("scrolled"), 0)

    def test_shares_are_rounded_as_in_the_terminal(self):
        self.audit(DEMO, "--budget")
        rows = [line.split() for line in self.browser.evaluate("[...byId('budget').rows].slice(1).map((row) => row.innerText)")]
        shown = {words[0]: words[1] for words in rows if words[1].endswith("%")}
        lines = [line.split() for line in self.done.stdout.splitlines()]
        printed = {words[0]: word for words in lines if words and words[0] in shown for word in words if word.endswith("%")}
        self.assertEqual(shown, printed)
        self.assertIn("56.2%", shown.values())

    def test_doctors_map_has_the_lag_measures_with_units_and_the_players(self):
        self.doctor(SICK)
        for measure, by in [("tile entities", "tile-entities"), ("entities", "entities"), ("pending ticks", "ticks")]:
            self.choose("measure", measure)
            top = json.loads(run("doctor", SICK, "--top", "5", "--by", by, "--format", "json").stdout)["top"]
            rows = self.text("heaviest").splitlines()
            self.assertEqual(rows[0], f"chunk\t{measure}")
            self.assertCountEqual(rows[1:], [f"{chunk['x']},{chunk['z']}\t{chunk['value']:,}" for chunk in top])
        self.choose("measure", "time inhabited")
        self.assertRegex(self.text("heaviest"), r"^chunk\ttime inhabited\n\d,\d\t[\d.]+ (s|min|h)\n")
        x, y = self.point_of(0, 1)
        self.assertEqual(self.pixel(x, y - 11), [255, 255, 255, 255])
        self.assertIn("Builder\toverworld\t8 16 20", self.text("players"))
        self.click_on("#players a", "Builder")
        self.assertIn("Builder is saved at 8 16 20.", self.text("chunk"))

    def test_dropped_items_are_counted_apart_and_a_chunk_with_none_is_not_ranked(self):
        entities = compounds("Entities", [thing(name, 0, 0, 0) for name in ("Item", "Item", "Pig")])
        self.doctor(self.world({0: record(entities), 1: STONE}))
        self.choose("measure", "dropped items")
        self.assertEqual(self.text("heaviest"), "chunk\tdropped items\n0,0\t2")

    def test_a_player_is_on_the_map_even_where_no_chunk_was_read(self):
        self.doctor(SICK, "--dim", "0", "--chunk", "3,0")
        self.click_on("#players a", "Builder")
        self.assertIn("No chunk was read here.", self.text("chunk"))
        self.assertTrue(self.is_on_screen(0, 1))

    def test_a_healthy_world_and_one_with_nothing_left_each_get_a_page(self):
        self.doctor(f"{SICK}/backup/region/r.0.0.mca", exits=0)
        self.assertIn("Nothing was found", self.text("verdict"))
        self.doctor(self.world({0: DAMAGED}))
        self.assertIn("cannot be read", self.text("verdict"))
        self.click_on("#findings a")
        self.assertIn("It cannot be read.", self.text("chunk"))
        shutil.copytree(ROOT / SICK / "world/DIM-1", self.folder / "lost")
        self.doctor(self.folder / "lost")
        self.assertIn("lost its header", self.text("verdict"))
        for control in ("#zoom-in", "#collapse", "#map"):
            self.click_on(control)
        self.browser.press("ArrowLeft")
        self.assertIn("0 chunks read.", self.text("chunk"))

    def test_the_view_outlasts_a_reload_and_can_be_linked_to(self):
        page = self.audit(DEMO)
        self.choose("dimension", "DIM-1")
        self.choose("measure", "metadata bytes")
        self.choose("mark", "no finding")
        self.click_on("#collapse")
        self.browser.click(*self.point_of(0, 0))
        self.click_on("#zoom-in")
        x, y = self.point_of(0, 0)
        self.browser.drag((x, y), (x - 60, y + 20))
        self.browser.mouse("mouseMoved", 1, 1)
        address, view = self.address(), self.view()
        self.assertEqual(address, "#dimension=DIM-1&measure=handler%3Ametadata&mark=none&gaps=open&chunk=0,0&zoom=80&centre=1.25,0.25")
        self.browser.load("Page.reload")
        self.assertEqual(self.view(), view)
        self.browser.open(page, fragment=address)
        self.assertEqual(self.view(), view)

    def test_an_address_that_is_typed_is_followed_as_far_as_it_makes_sense(self):
        page = self.doctor(SICK, size=SMALL_WINDOW)
        usual = self.view()
        self.browser.open(page, size=SMALL_WINDOW, fragment="#dimension=x&measure=__proto__&mark=%&chunk=9,9&zoom=-1&centre=a")
        self.assertEqual(self.view(), usual)
        self.browser.open(page, size=SMALL_WINDOW)
        self.browser.load("Page.navigate", url=page.resolve().as_uri() + "#dimension=overworld&chunk=6,1")
        self.assertIn("Chunk 6,1", self.text("chunk"))
        self.assertTrue(self.is_on_screen(6, 1))

    def test_back_restores_the_controls_the_map_and_the_ranking_together(self):
        self.audit(DEMO, *HEAT, exits=1)
        self.choose("dimension", "DIM-1")
        self.choose("measure", "stored bytes")
        self.click_on("#collapse")
        self.address()
        view = self.view()
        self.browser.leave()
        self.browser.back()
        self.assertEqual(self.view(), view)
        self.click_on("#findings a", "chunk")
        self.assertIn("Chunk 3,1", self.text("chunk"))
        self.browser.back()
        self.assertEqual(self.view(), view)

    def test_every_place_shows_its_file_and_a_chunk_its_reasons(self):
        self.doctor(SICK, "--format", "json")
        for finding in json.loads(self.done.stdout)["findings"]:
            for place in finding["places"]:
                for part in (place.get("file", ""), place.get("detail", "")):
                    self.assertIn(part, self.text("findings"))
        self.click_on("#findings a", "chunk 6,1")
        for part in ("block 40 9 -60: DemoOre", "The server crashes as it loads", "fixtures/sick/world/region/r.0.0.mca", "Furnace, on air"):
            self.assertIn(part, self.text("chunk"))
        self.choose("dimension", "DIM-1")
        self.assertIn("fixtures/sick/world/DIM-1/region/r.0.0.mca", self.text("chunk"))

    def test_nobody_is_sent_within_view_of_a_chunk_that_does_harm(self):
        def loadable(x, *tiles):
            heights = tag(11, "HeightMap", struct.pack(">i", 256) + bytes(1024))
            return record(integers(xPos=x, zPos=0) + heights + compounds("TileEntities", tiles))

        # Only `doctor` reports the crash.
        crashes, kicks = thing("Furnace", -40, 4, -40), thing("Drive", 0, 2, 3, OVERSIZED)
        for harmful in (loadable(0, crashes), loadable(0, kicks), DAMAGED):
            world = self.world({0: harmful, 10: loadable(10), 11: loadable(11)})
            for arguments in (["audit"], ["doctor"], ["doctor", "--chunk", "1,0..20,0"]):
                page = self.folder / "report.html"
                run(*arguments, world, "--html", page)
                self.browser.open(page, fragment="#chunk=10,0")
                self.assertIn("within view of chunk 0,0", self.text("chunk"), arguments)
                self.assertNotIn("/tp", self.text("chunk"))
                self.browser.press("ArrowRight")
                self.assertIn("from within overworld:", self.text("chunk"))
                self.assertIn("/tp 184 16 8", self.text("chunk"))

    def test_a_selection_on_the_fitted_map_outlasts_a_reload_and_back(self):
        self.audit(self.world(dict.fromkeys(range(1024), STONE), regions=2))
        self.browser.click(*self.point_of(5, 7))
        self.browser.mouse("mouseMoved", 1, 1)
        self.assertIn("chunk=5,7&zoom=fit", self.address())
        view = self.view()
        self.browser.load("Page.reload")
        self.assertEqual(self.view(), view)
        self.click_on("#budget a")
        self.assertNotEqual(self.view(), view)
        self.browser.back()
        self.assertEqual(self.view(), view)

    def test_a_link_from_a_wide_window_shows_its_chunk_in_a_narrow_one(self):
        page = self.audit(DEMO)
        self.click_on("#zoom-in")
        self.browser.click(*self.point_of(4, 0))
        address = self.address()
        self.browser.resize((400, 700))
        self.browser.settle()
        self.assertTrue(self.is_on_screen(4, 0))
        self.browser.open(page, fragment=address, **PHONE)
        self.assertTrue(self.is_on_screen(4, 0))

    def test_back_gives_the_focus_to_the_link_that_was_followed(self):
        self.doctor(SICK, size=SMALL_WINDOW)
        for links, label in [("#findings a", "chunk 6,1"), ("#heaviest a", "1,1")]:
            self.click_on(links, label)
            self.browser.back()
            self.assertIn(label, self.focused())
            self.assertTrue(self.browser.evaluate(f"document.activeElement.matches('{links}')"))
            self.assertTrue(self.is_wholly_on_screen(":focus"))

    def test_a_command_is_reached_by_tab_copied_by_its_button_and_broken_only_between_words(self):
        self.doctor(SICK, "--format", "json", **PHONE)
        command = json.loads(self.done.stdout)["command"]
        for _ in range(20):
            self.browser.press("Tab")
            if self.focused() == command:
                break
        self.assertEqual(self.browser.evaluate("getSelection().toString().trim()"), command)
        self.browser.call("Browser.grantPermissions", permissions=CLIPBOARD)
        self.browser.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.browser.press("Tab", "Enter")
        self.assertEqual(self.browser.evaluate("navigator.clipboard.readText()"), command)
        self.assertEqual(self.focused(), "Copied")
        lines = """[...document.querySelectorAll("#findings %s")].map((node) => {
            const range = new Range();
            range.selectNodeContents(node);
            return new Set([...range.getClientRects()].map(({ top }) => Math.round(top))).size;
        })"""
        self.assertGreater(max(self.browser.evaluate(lines % ".command")), 1)
        self.assertEqual(max(self.browser.evaluate(lines % "code .word")), 1)

    def test_a_double_click_on_a_link_and_a_right_click_leave_the_selection(self):
        self.doctor(SICK, size=SMALL_WINDOW)
        self.click_on("#findings a", "chunk 6,1")
        # The page has scrolled, so the second click lands on whatever is under the pointer now.
        self.browser.click_again(*self.point_of(2, 0))
        self.assertIn("chunk=6,1", self.address())
        self.browser.click_again(*self.point_of(2, 0), button="right", count=1)
        self.assertIn("chunk=6,1", self.address())
        self.browser.click(*self.point_of(2, 0))
        self.assertIn("chunk=2,0", self.address())

    def test_on_a_phone_a_pinch_zooms_and_a_tap_shows_the_figures_with_the_map(self):
        for arguments in (["audit", DEMO, *HEAT], ["doctor", SICK]):
            self.report(*arguments, exits=1, **PHONE)
            self.browser.evaluate("map.canvas.scrollIntoView({ block: 'end' })")
            (x, y), scale = self.point_of(3, 1), self.browser.evaluate("map.scale")
            self.browser.touch(*([(x - gap, y), (x + gap, y)] for gap in (20, 30, 40)))
            self.assertAlmostEqual(self.browser.evaluate("map.scale"), 2 * scale, places=2)
            self.assertAlmostEqual(self.point_of(3, 1)[0], x, delta=1)
            self.assertNotIn("chunk=", self.address())
            self.browser.touch([(x, y)])
            self.assertIn("chunk=3,1", self.address())
            self.assertTrue(self.is_wholly_on_screen("#chunk .figures"), arguments)
            self.assertTrue(self.is_wholly_on_screen("#map"), arguments)

    def test_audit_leads_with_its_verdict_and_an_overrun_of_the_worst_case_stands_out(self):
        self.audit(DEMO, "--format", "json")
        self.assertEqual(self.text("verdict"), json.loads(self.done.stdout)["verdict"])
        self.assertEqual(self.text("worst-case"), "The worst case is 196,894 of 196,896 bytes.")
        registry = self.folder / "small.toml"
        registry.write_text(REGISTRY.replace("1000", "10"))
        self.audit(self.world({0: STONE}), "--registry", registry)
        self.assertIn(": 2 over the budget.", self.text("worst-case"))
        colour = "getComputedStyle(byId('worst-case').firstChild).color"
        self.assertEqual(self.browser.evaluate(colour), "rgb(194, 31, 48)")

    def test_the_page_holds_more_places_than_the_terminal_lists(self):
        drives = [compounds("TileEntities", [thing(f"Drive{x}", 16 * x, 2, 3, OVERSIZED)]) for x in range(30)]
        world = self.world({x: record(drive + integers(xPos=x, zPos=0)) for x, drive in enumerate(drives)})
        links = "[...document.querySelectorAll('#findings a')].filter((link) => link.innerText.includes('block')).length"
        for command, places, listed in [("audit", [], 10), ("doctor", ["--places", "3"], 3), ("doctor", ["--places", "all"], 30)]:
            arguments = [command, world, *places, "--allow", "chunk-unloadable", "--format", "json"]
            self.report(*arguments, exits=0)
            self.assertEqual(self.done.stdout, run(*arguments).stdout)
            self.assertEqual(self.browser.evaluate(links), listed)
            removals = self.text("findings").count("--remove-block")
            self.assertEqual(removals, 30 * (command == "doctor"))
            self.browser.click(*self.point_of(29, 0))
            self.assertIn("block 464 2 3: Drive29", self.text("chunk"))
            if listed < 30:
                self.click_on("#findings button", f"Show {30 - listed} more")
                self.assertEqual(self.browser.evaluate(links), 30)

    def test_a_chunk_past_the_bound_on_places_says_how_to_get_its_own(self):
        world = self.world(dict.fromkeys(range(1024), DAMAGED), regions=6)
        (world / "Bob's Land").mkdir()
        (world / "region").rename(world / "Bob's Land/region")
        (world / "region").mkdir()
        last = "#dimension=Bob's+Land&chunk=191,31"
        self.doctor(world, "--allow", "sectors-overlap", fragment=last)
        self.assertIn("And 1,144 places more", self.text("findings"))
        for part in ("A chunk cannot be read", '''--dim "Bob's Land" --chunk "191,31"'''):
            self.assertIn(part, self.text("chunk"))
        self.doctor(world, "--allow", "sectors-overlap", "--places", "all", fragment=last)
        self.assertIn("r.5.0.mca", self.text("chunk"))

    def test_every_link_brings_its_chunk_and_reason_on_screen_and_gives_the_map_the_keys(self):
        heading = "(({ left, top }) => document.elementFromPoint(left + 5, top + 5)?.innerText)(byId('chunk').firstChild.getBoundingClientRect())"
        for size in (SMALL_WINDOW, (375, 667), (1280, 620)):
            for arguments, links in [
                (["doctor", SICK], [("#findings a[href$='=6,1']", 6, 1), ("#heaviest a", 0, 1),
                                    ("#players a", 0, 1)]),
                (["audit", DEMO, *HEAT], [("#findings a[href*=chunk]", 3, 1), ("#budget tr:has(.error) a", 3, 3)]),
            ]:
                self.report(*arguments, exits=1, size=size)
                for link, x, z in links:
                    self.click_on(link)
                    self.assertTrue(self.is_on_screen(x, z), (size, link))
                    self.assertEqual(self.browser.evaluate(heading), f"Chunk {x},{z}", (size, link))
                    self.assertEqual(self.browser.evaluate("document.activeElement.id"), "map")
                self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), size[0])

    def test_arrow_keys_cross_empty_cells_and_reach_islands(self):
        world = self.world({0: DAMAGED, 2: STONE, 31: STONE})
        write_region(world / "region/r.40.50.mca", {0: STONE})
        self.audit(world, exits=1, size=SMALL_WINDOW)
        self.browser.evaluate("document.querySelector('#findings a[href*=chunk]').focus()")
        self.browser.press("Enter", "+")
        steps = [("ArrowLeft", 0, 0), ("ArrowRight", 2, 0), ("ArrowRight", 31, 0), ("ArrowDown", 1280, 1600), ("ArrowUp", 31, 0)]
        for key, x, z in steps:
            self.browser.press(key)
            self.assertIn(f"Chunk {x},{z}\n", self.text("chunk"))
            self.assertTrue(self.is_on_screen(x, z))

    def large_world(self):
        """Far wider than the map, with chunk 70,5 a hot spot, 200,9 damaged, and a distant island."""
        stone = dict.fromkeys(range(1024), STONE)
        world = self.world(stone, regions=24)
        write_region(world / "region/r.2.0.mca", stone | {5 * 32 + 6: record(array("Heavy", random.Random(1).randbytes(9000)))})
        write_region(world / "region/r.6.0.mca", stone | {9 * 32 + 8: DAMAGED})
        write_region(world / "region/r.900.900.mca", {0: STONE})
        return world

    def test_on_a_large_world_a_flagged_chunk_and_a_hot_spot_can_be_seen_and_hit(self):
        self.audit(self.large_world(), exits=1, size=SMALL_WINDOW)
        self.choose("measure", "stored bytes")
        x, y = self.point_of(200, 9)
        for dx, dy in [(-4, 0), (4, 0), (0, -4), (0, 4)]:
            self.assertEqual(self.pixel(x + dx, y + dy), [255, 51, 85, 255])
            self.browser.click(x + dx, y + dy)
            self.assertIn("Chunk 200,9\n", self.text("chunk"))
        x, y = self.point_of(70, 5)
        self.assertEqual(self.pixel(int(x), int(y)), [253, 231, 37, 255])
        for dx, dy in [(-2, -2), (0, 0), (2, 1)]:
            self.browser.click(x + dx, y + dy)
            self.assertIn("Chunk 70,5\n", self.text("chunk"))

    def test_zoom_buttons_and_gaps_keep_the_selection(self):
        self.audit(self.large_world(), exits=1)
        self.browser.click(*self.point_of(200, 9))
        for control in ["#zoom-in"] * 5 + ["#collapse", "#collapse", "#zoom-out", "#fit", "#collapse"]:
            self.click_on(control)
            self.assertIn("Chunk 200,9\n", self.text("chunk"), control)
            self.assertTrue(self.is_on_screen(200, 9), control)

    def test_the_budget_leads_with_the_peaks_share_and_has_a_key(self):
        registry = self.folder / "heat.toml"
        registry.write_text(REGISTRY)
        world = self.world({slot: record(array("Heat", bytes(size))) for slot, size in enumerate([1500, 200, 100])})
        self.audit(world, "--registry", registry, exits=1)
        rows = [line.split() for line in self.browser.evaluate("[...byId('budget').rows].map((row) => row.innerText)")]
        self.assertEqual(rows[0][:3], ["handler", "peak", "used"])
        self.assertIn(["heat", "150.0%", "1,500", "1,000", "600", "60.0%", "overworld", "0,0"], rows)
        widths = self.browser.evaluate("[...byId('budget').querySelector('.error').closest('tr').querySelectorAll('.bar div')].map((part) => [part.className, parseInt(part.style.width)])")
        self.assertEqual(dict(widths), {"over": 100, "peak": 66, "mean": 40, "limit": 66})
        self.assertEqual(self.text("budget-key").splitlines()[:4], ["mean", "peak", "past the budget", "the budget"])

    def test_a_measure_that_tells_no_chunks_apart_ranks_none(self):
        self.audit(self.world({0: STONE, 1: STONE}))
        self.choose("measure", "tile entities")
        self.assertEqual(self.text("heaviest"), "Nothing to rank: no chunk here has any tile entities.")
        self.choose("measure", "metadata bytes")
        self.assertEqual(self.text("heaviest"), "Nothing to rank: every chunk here has 2,048 metadata bytes.")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        with tempfile.TemporaryDirectory() as scratch:
            run("doctor", SICK, "--html", f"{scratch}/report.html")
            browser = Chromium()
            browser.open(Path(scratch, "report.html"), size=(1400, 1050), fragment="#chunk=6,1&zoom=58&centre=3.9,1")
            browser.screenshot(Path(sys.argv[2]))
            browser.close()
    unittest.main(argv=sys.argv[:1])
