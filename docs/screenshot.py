"""Remake report.png, the README's picture of the example's report. Needs Chromium: `make screenshot`."""

import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import kgweld

DOCS = Path(__file__).resolve().parent
WIDTH = 1100

with TemporaryDirectory() as scratch, sync_playwright() as playwright:
    run = Path(scratch, "run")
    kgweld.fuse(sorted((DOCS.parent / "examples" / "mountains").iterdir()), run)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.25)
    page.goto((run / "report.html").as_uri())
    # Down to the end of the first row of conflicts.
    card = page.locator("article.conflict").first.bounding_box()
    page.set_viewport_size({"width": WIDTH, "height": round(card["y"] + card["height"]) + 12})
    picture = Image.open(BytesIO(page.screenshot()))

# A palette keeps the file small.
picture.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
    DOCS / "report.png", optimize=True
)
