"""What a browser loads: the list of models, the what-if page and the API docs."""

import mimetypes
from html import escape
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from lifebelt.model.wording import excerpt
from lifebelt.service.http.key import has_key
from lifebelt.service.http.routing import MODEL_NAME
from lifebelt.service.models.catalog import Catalog
from lifebelt.service.models.data_plane import DataPlane

_PAGE = Path(__file__).parent.parent / "page"
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'",
    "cache-control": "no-cache",
}


def add_browser_routes(app: FastAPI, catalog: Catalog) -> None:
    settings = catalog.settings
    pages = {file.stem: file.read_text("utf-8") for file in _PAGE.glob("*.html")}

    def show(request: Request, html: str) -> HTMLResponse:
        catalog.find(request.scope)  # refuses an unknown name
        if settings.root_path:
            # Every link is relative, so a <base> tag is enough to apply a proxy's prefix.
            html = html.replace(
                "<head>", f'<head><base href="{quote(request.scope["root_path"])}/">'
            )
        return HTMLResponse(html, headers=_HEADERS)

    def missing(request: Request) -> HTMLResponse | None:
        """A page for a browser that names no served model. A program gets the usual refusal."""
        name = request.path_params.get("name", request.scope.get(MODEL_NAME))
        if name in (None, *catalog.planes) or "text/html" not in request.headers.get("accept", ""):
            return None
        root = "../../" if MODEL_NAME in request.scope else "../"
        html = pages["missing"].format(root=root, name=escape(excerpt(name)))
        return HTMLResponse(html, 404, _HEADERS)

    @app.get("/", include_in_schema=False)
    async def page(request: Request) -> HTMLResponse:
        if reply := missing(request):
            return reply
        if not catalog.is_folder:
            return show(request, pages["index"])
        if MODEL_NAME in request.scope:
            return show(request, _among_several(pages["index"], catalog.require(request.scope)))
        items = "".join(map(_list_item, catalog.planes.values())) or "<li>There are none yet.</li>"
        shown = items if has_key(request.scope, settings.api_key) else ""
        return show(request, pages["models"].replace("<!-- models -->", shown))

    @app.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> HTMLResponse:
        name = escape(request.scope.get(MODEL_NAME, "Lifebelt"))
        return missing(request) or show(request, pages["docs"].replace("{name}", name))

    @app.get("/docs/", include_in_schema=False)
    async def to_docs() -> RedirectResponse:
        return RedirectResponse("../docs")  # relative, so that a proxy's prefix is kept

    @app.get("/models/{name}", include_in_schema=False)
    async def to_page(request: Request) -> Response:
        if reply := missing(request):
            return reply
        return RedirectResponse(f"./{quote(catalog.require(request.scope).name)}/")

    # Python takes these types from the system. Windows may say text/plain, which browsers refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/page", StaticFiles(directory=_PAGE))


def _among_several(page: str, plane: DataPlane) -> str:
    """Adds the model's name and a link to the list of models. Neither needs the API key."""
    page = page.replace("<!-- name -->", f"<strong>{plane.name}</strong>")
    return page.replace("<!-- all models -->", '<a href="../../">All models</a>')


def _list_item(plane: DataPlane) -> str:
    encoder = plane.predictor.encoder
    about = escape(f"predicts {encoder.preset.outcome_in_words(encoder.schema)}")
    return (
        f'<li><a href="models/{plane.name}/">{plane.name}</a> {about} '
        f'<span class="quiet">model {plane.predictor.id}</span></li>'
    )
