"""What the demo adds to the console: a banner on every page, and a file to try the upload with."""

from flask import Blueprint, Response

from gisrelay.console.downloads import attachment


def demo_pages(sample: bytes) -> Blueprint:
    """Return the blueprint that says that all is made up, and offers the `sample` CSV file."""
    pages = Blueprint("demo", __name__)
    pages.app_context_processor(lambda: {"is_demo": True})

    @pages.get("/demo/accounts.csv")
    def sample_file() -> Response:
        return attachment(sample, "accounts.csv")

    return pages
