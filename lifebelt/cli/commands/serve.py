"""`lifebelt serve`."""

from typing import Annotated

from typer import Option

from lifebelt.cli import arguments as shared


def serve(
    model: shared.OptionalModelPath = None,
    host: Annotated[str | None, Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: 8000]")] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes.  [default: 1]")] = None,
    root_path: Annotated[str | None, Option(metavar="PREFIX", help="A proxy's prefix.")] = None,
) -> None:
    """Serve a model file over HTTP. Each option is also a variable, such as LIFEBELT_PORT."""
    from lifebelt.service import server

    given = {"model": model, "host": host, "port": port, "workers": workers, "root_path": root_path}
    server.serve({name: value for name, value in given.items() if value is not None})
