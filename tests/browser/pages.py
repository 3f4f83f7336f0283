"""What the tests of every page share. The first argument of the script is the binary to test."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(sys.argv[1]).resolve()
PHONE = {"size": (375, 667), "is_phone": True}
MARKUP = "</script><img src=x onerror=alert(1)><!--"


def run(*arguments):
    return subprocess.run([BINARY, *arguments], cwd=ROOT, capture_output=True, text=True)


class PageTest(unittest.TestCase):
    """Each test also checks that its page raised no error, and asked for no other file."""

    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        urls = [request["request"]["url"] for request in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual({url for url in urls if not url.startswith("data:")}, {(self.folder / "report.html").resolve().as_uri()})

    def report(self, *arguments, exits, **view):
        page = self.folder / "report.html"
        self.done = run(*arguments, "--html", page)
        self.assertEqual(self.done.returncode, exits, self.done.stderr)
        self.browser.open(page, **view)
        return page

    def text(self, element):
        return self.browser.evaluate(f"document.getElementById('{element}').innerText")

    def click_on(self, selector, label=""):
        """Scrolls to the first such element that has `label` in it, and clicks it with the mouse."""
        point = self.browser.evaluate(f"""(() => {{
            const node = [...document.querySelectorAll("{selector}")].find((node) => node.checkVisibility() && node.innerText.includes("{label}"));
            node.scrollIntoView({{ block: "nearest" }});
            const box = node.getClientRects()[0];
            return [box.left + 5, box.top + 5];
        }})()""")
        self.browser.click(*point)
        return point
