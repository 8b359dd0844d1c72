"""The query string of POST /predict. Its parameters are the fields of `Options`."""

from functools import lru_cache
from typing import get_origin
from urllib.parse import parse_qs

from lifebelt.model.errors import OptionError
from lifebelt.model.options import Options
from lifebelt.model.records.names import nearest

_LIKELY_SLIP = 0.7  # how alike a short, unknown name is to the one that was meant
_MOST_COMPARED = 20  # names, since comparing thousands would hold up the event loop


@lru_cache(256)
def read_options(query: bytes) -> Options:
    given: dict[str, str | list[str]] = {}
    parameters = parse_qs(query.decode("latin-1"), keep_blank_values=True)
    for place, (name, values) in enumerate(parameters.items()):
        field = Options.model_fields.get(name)
        if field is None:
            # Gateways add parameters of their own, so only a likely slip is refused.
            close = place < _MOST_COMPARED and nearest(name, Options.model_fields, _LIKELY_SLIP)
            if close:
                raise OptionError(name, f"unknown parameter; did you mean '{close}'?")
        elif get_origin(field.annotation) is frozenset:
            given[name] = values
        elif len(values) > 1:
            raise OptionError(name, "is given twice; keep one")
        else:
            given[name] = values[0]
    return Options(**given)
