"""The page in dist/web, served on loopback to headless Chromium."""

import functools
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from conformance.harness import ROOT, Converted

SITE = ROOT / "dist/web"
MILLISECONDS = 45_000


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served() -> Iterator[str]:
    handler = functools.partial(QuietHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-webgpu"]
        )


class Visitor:
    """Uses the page as a person would."""

    def __init__(self, page: Page, address: str) -> None:
        self.page = page
        page.set_default_timeout(MILLISECONDS)
        page.goto(address)

    def wait(self) -> str:
        """Until the page has done its work. Returns its status."""
        self.page.locator("#cancel").wait_for(state="hidden")
        return self.page.inner_text("#status")

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button, exact=True).click()

    def choose(self, button: str, *paths: Path) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(paths)

    def open(self, *paths: Path) -> None:
        self.page.evaluate("document.querySelector('#model').replaceChildren()")
        self.choose("Choose a folder" if paths[0].is_dir() else "Choose files", *paths)
        self.page.locator("#model option").first.wait_for(state="attached")
        self.wait()

    def convert(self) -> str:
        self.press("Convert")
        return self.wait()

    def download(self, folder: Path) -> Converted:
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name="Download").click()
        path = folder / "downloads" / download.value.suggested_filename
        download.value.save_as(path)
        return Converted(path)

    def run(self) -> dict[str, list[str]]:
        """By accelerator, the time and the agreement."""
        self.press("Run it on LiteRT.js")
        self.wait()
        assert not self.page.inner_text("#failure"), self.page.inner_text("#failure")
        rows = [row.split("\t") for row in self.page.locator("#run-rows tr").all_inner_texts()]
        return {name: cells for name, *cells in rows}
