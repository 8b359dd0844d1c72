"""The built-in jobs. Only this lookup knows them: all other code is handed a `Preset`."""

from lifebelt.model.passengers import PASSENGERS
from lifebelt.model.records.encoder import Encoder
from lifebelt.model.records.preset import Preset
from lifebelt.model.schema import Schema

_BY_KIND = {"table": Preset(), "passengers": PASSENGERS}


def preset_for(schema: Schema) -> Preset:
    return _BY_KIND[schema.kind]


def encoder_for(schema: Schema) -> Encoder:
    return Encoder(schema, preset_for(schema))
