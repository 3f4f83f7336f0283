#!/usr/bin/env python3
"""report.py BINARY [SCREENSHOT]: tests the page of `audit --html` in headless Chromium.

With SCREENSHOT, it also saves a picture of the demo world's page there.
"""
import json
import random
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

from chromium import Chromium

DEMO = Path(__file__).resolve().parents[2] / "fixtures/demo"
MARKUP = "</script><img src=x onerror=alert(1)><!--"


def tag(kind, name, body):
    return bytes([kind]) + struct.pack(">H", len(name)) + name.encode() + body


def write_region(path, slots, level_tags=b""):
    """Every slot gets the same chunk, of one stone section. Its position is the slot's."""
    arrays = [("Blocks", b"\1" * 4096), ("Data", bytes(2048)), ("BlockLight", bytes(2048)), ("SkyLight", bytes(2048))]
    section = tag(1, "Y", b"\0") + b"".join(tag(7, name, struct.pack(">i", len(data)) + data) for name, data in arrays)
    data = zlib.compress(tag(10, "", tag(10, "Level", tag(9, "Sections", b"\x0a\0\0\0\1" + section + b"\0") + level_tags + b"\0") + b"\0"))
    header = b"".join(struct.pack(">I", (2 << 8 | len(data) // 4096 + 1) * (slot < slots)) for slot in range(1024))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + bytes(4096) + struct.pack(">ib", len(data) + 1, 2) + data)


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        urls = [request["request"]["url"] for request in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual([url for url in urls if not url.startswith("data:")], [(self.folder / "report.html").resolve().as_uri()])

    def audit(self, world, *options, **view):
        page = self.folder / "report.html"
        options = [*options, "--allow", "chunk-misplaced,sectors-overlap"]
        subprocess.run([BINARY, "audit", world, "--html", page, *options], check=True, stdout=subprocess.DEVNULL)
        self.browser.open(page, **view)
        return page

    def text(self, element):
        return self.browser.evaluate(f"document.getElementById('{element}').innerText")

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

    def choose(self, element, index):
        self.browser.evaluate(f"byId('{element}').selectedIndex = {index}; byId('{element}').dispatchEvent(new Event('change'))")
        self.browser.settle()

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
        self.browser.mouse("mouseWheel", x - 80, y + 40, deltaX=0, deltaY=-231)
        self.browser.click(x, y + 40)
        self.assertIn("Chunk 2,1", self.text("chunk"))

    def test_the_measure_changes_colours_and_legend(self):
        self.audit(DEMO)
        before = self.pixel(*self.point_of(-1, 0))
        self.choose("measure", 1)
        self.assertIn("stored bytes", self.text("legend"))
        self.assertEqual(self.pixel(*self.point_of(-1, 0)), [253, 231, 37, 255])
        self.assertNotEqual(before, [253, 231, 37, 255])

    def test_a_finding_links_to_its_chunk_from_another_dimension(self):
        self.audit(DEMO, scheme="dark", size=(1280, 1600))
        self.choose("dimension", 1)
        self.assertIn("DIM-1", self.text("chunk"))
        self.browser.click(*self.browser.evaluate("""(({ left, top }) => [left + 5, top + 5])(
            [...document.querySelectorAll("#findings .place")].find((link) => link.innerText.includes("chunk")).getBoundingClientRect())"""))
        self.assertIn("Chunk -1,0", self.text("chunk"))
        self.assertIn("tile-entity-oversized", self.text("chunk"))
        self.assertEqual(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(20, 24, 29)")

    def test_a_hundred_thousand_chunks_far_apart_stay_small_and_visible(self):
        for index in range(100):
            write_region(self.folder / f"world/region/r.{index % 10 * 3000 - 9000}.{index // 10 * 5000}.mca", 1000)
        page = self.audit(self.folder / "world")
        self.assertLess(page.stat().st_size, 10_000_000)
        self.assertIn("100,000 chunks", self.text("summary"))
        far = (18000 * 32 + 16, 45000 * 32 + 16)
        self.assertEqual(self.pixel(*self.point_of(*far))[3], 255)
        self.browser.mouse("mouseWheel", *self.point_of(*far), deltaX=0, deltaY=-900)
        self.browser.click(*self.point_of(*far))
        self.assertIn("Chunk {},{}".format(*far), self.text("chunk"))

    def test_markup_from_a_world_stays_text(self):
        blob = struct.pack(">i", 40_000) + random.Random(1).randbytes(40_000)
        tile = tag(8, "id", struct.pack(">H", len(MARKUP)) + MARKUP.encode()) + tag(7, "blob", blob) + b"\0"
        write_region(self.folder / "world/<b>{{data}}/region/r.0.0.mca", 1, tag(9, "TileEntities", b"\x0a\0\0\0\1" + tile))
        (self.folder / "world/region").mkdir()
        self.audit(self.folder / "world")
        self.assertIn(MARKUP, self.text("findings"))
        self.assertIn("<b>{{data}}", self.text("chunk"))
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('img, b').length"), 0)


if __name__ == "__main__":
    BINARY = Path(sys.argv[1]).resolve()
    if len(sys.argv) > 2:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run([BINARY, "audit", DEMO, "--html", f"{scratch}/report.html"], check=True, stdout=subprocess.DEVNULL)
            browser = Chromium()
            browser.open(Path(scratch, "report.html"), size=(1100, 960))
            browser.click(365, 362)
            browser.screenshot(Path(sys.argv[2]))
            browser.close()
    unittest.main(argv=sys.argv[:1])
