"""The query string of POST /predict. Its parameters are the fields of `Options`."""

from functools import lru_cache
from typing import get_origin
from urllib.parse import parse_qs

from lifebelt.model.errors import OptionError
from lifebelt.model.options import Options
from lifebelt.model.records.names import nearest

_LIKELY_TYPO = 0.7  # an unknown name this similar to a known one is taken for a typo
_MOST_COMPARED = 20  # names checked for typos; thousands would block the event loop


@lru_cache(256)
def read_options(query: bytes) -> Options:
    given: dict[str, str | list[str]] = {}
    parameters = parse_qs(query.decode("latin-1"), keep_blank_values=True)
    for place, (name, values) in enumerate(parameters.items()):
        field = Options.model_fields.get(name)
        if field is None:
            # Gateways add parameters of their own, so only a likely typo is refused.
            close = place < _MOST_COMPARED and nearest(name, Options.model_fields, _LIKELY_TYPO)
            if close:
                raise OptionError(name, f"unknown parameter; did you mean '{close}'?")
        elif get_origin(field.annotation) is frozenset:
            given[name] = values
        elif len(values) > 1:
            raise OptionError(name, "is given twice; keep one")
        else:
            given[name] = values[0]
    return Options(**given)
