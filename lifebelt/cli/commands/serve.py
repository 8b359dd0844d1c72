"""`lifebelt serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lifebelt.model.errors import OptionError


def serve(
    model: Annotated[
        list[Path] | None, Option(help="A model file, or a folder of them.  [default: model.json]")
    ] = None,
    host: Annotated[str | None, Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: 8000]")] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes.  [default: 1]")] = None,
    root_path: Annotated[str | None, Option(metavar="PREFIX", help="A proxy's prefix.")] = None,
) -> None:
    """Serve models over HTTP. Each option is also a variable, such as LIFEBELT_PORT."""
    # Typer takes a list only so that a repeat is seen. It would otherwise keep the last.
    if model and len(model) > 1:
        raise OptionError(
            "model",
            "is repeated. To serve several models, put their files in one folder and give "
            "--model FOLDER",
        )
    from lifebelt.service import server

    path = model[0] if model else None
    given = {"model": path, "host": host, "port": port, "workers": workers, "root_path": root_path}
    server.serve({name: value for name, value in given.items() if value is not None})
