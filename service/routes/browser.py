"""What a browser loads: the what-if page and the API docs."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

_PAGE = Path(__file__).parent.parent / "page"
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'",
    "cache-control": "no-cache",
}


def add_browser_routes(app: FastAPI, prefix: str) -> None:
    def add(path: str, file: str) -> None:
        html = (_PAGE / file).read_text("utf-8")
        # Every link is relative, so a <base> tag is enough to apply a proxy's prefix.
        html = html.replace("<head>", f'<head><base href="{prefix}/">') if prefix else html

        @app.get(path, include_in_schema=False)
        async def page() -> HTMLResponse:
            return HTMLResponse(html, headers=_HEADERS)

    add("/", "index.html")
    add("/docs", "docs.html")

    @app.get("/docs/", include_in_schema=False)
    async def to_docs() -> RedirectResponse:
        return RedirectResponse("../docs")  # relative, so that a proxy's prefix is kept

    # Python takes these types from the system. Windows may say text/plain, which browsers refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/page", StaticFiles(directory=_PAGE))
