"""Takes the manual's screenshots from the demo: `python -m docs.tools.screenshots`.

It needs Playwright and `chromium`. Without Debian's `chromium-l10n`, the browser's own controls
are in English.
"""

import shutil
from datetime import datetime
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from gisrelay.console.standalone import serve, token_app
from gisrelay.simulations.demo_office import open_office, sample_file
from gisrelay.simulations.sandbox import Sandbox

DOCS = Path(__file__).parent.parent

_NOW = datetime.fromisoformat("2026-12-03T09:30+03:00").timestamp()
_TOKEN = "for-the-screenshots"
_WIDTH, _MARGIN = 1100, 8


def main() -> None:
    """Write docs/console.png and the guide's images."""
    with (
        open_office(_NOW) as box,
        serve(token_app(box.relay, _TOKEN), "127.0.0.1", 0) as url,
        sync_playwright() as driver,
    ):
        box.start_worker().supervisor.beat(box.host.name)
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), env={"LANGUAGE": "ru"}
        )
        page = browser.new_page(locale="ru-RU", viewport={"width": _WIDTH, "height": 600})
        page.goto(f"{url}?token={_TOKEN}")
        _look_around(page)
        _upload(page, box)


def _look_around(page: Page) -> None:
    _shoot(page, "overview", "header", ".tiles")
    _click(page, "Требует внимания")
    _shoot(page, "attention", "#question", ".group.rejected")
    _click(page, "Дома")
    _shoot(page, "../console", "header", "table")
    _click(page, "Лесная")
    _shoot(page, "report", ".back", "#records tbody tr:nth-child(2)")
    _click(page, "Сверка")
    page.click("tbody a")
    _shoot(page, "comparison", ".back", "table")
    _click(page, "Входящие")
    _click(page, "Запросы о задолженности")
    _shoot(page, "incoming", "h1", "table")
    _click(page, "Паузы")
    _shoot(page, "pauses", ".heading", ".pause >> nth=-1")


def _upload(page: Page, box: Sandbox) -> None:
    _click(page, "Загрузка")
    page.set_input_files(
        "#file", {"name": "Счета.csv", "mimeType": "text/csv", "buffer": sample_file()}
    )
    page.click("main .primary")
    page.select_option("tr.warn select", label="Пропустить столбец")
    _shoot(page, "columns", "h2", "tbody tr:nth-child(3)")
    page.click("main .primary")
    _shoot(page, "preview", ".back", ".examples li")
    page.fill("#by", "Вера Образцова")
    page.click("main .primary")
    box.advance(30)
    page.reload()
    _shoot(page, "progress", ".back", "table")


def _click(page: Page, link: str) -> None:
    page.get_by_role("link", name=link).first.click()


def _shoot(page: Page, name: str, first: str, last: str) -> None:
    """Save the part of the page from the top of one element to the bottom of another."""
    edges = "e => ['top', 'bottom'].map(edge => e.getBoundingClientRect()[edge] + scrollY)"
    top = max(page.locator(first).first.evaluate(edges)[0] - _MARGIN, 0)
    bottom = page.locator(last).first.evaluate(edges)[1] + _MARGIN
    page.mouse.move(0, 0)
    page.screenshot(
        path=(DOCS / "images" / f"{name}.png").resolve(),
        full_page=True,
        clip={"x": 0, "y": top, "width": _WIDTH, "height": bottom - top},
    )


if __name__ == "__main__":
    main()
