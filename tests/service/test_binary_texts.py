"""Binary BYTES tensors, with the core and without it."""

import random

from lifebelt.model.records.columns import as_values
from lifebelt.model.trees import core
from lifebelt.service.http.replies import Refusal
from lifebelt.service.routes.v2.tensors import read_tensors, to_binary

WORDS = ("", "a", "\0", "é", "\x01\0\0\0a", "long" * 70, *map(str, range(30)))


def read(data, count):
    tensor = {"name": "town", "datatype": "BYTES", "parameters": {"binary_data_size": len(data)}}
    try:
        return as_values(read_tensors([tensor], count, data)[0])
    except Refusal:
        return None


def test_texts_come_back_as_sent_and_damage_is_judged_alike_without_the_core(monkeypatch):
    draw, cases = random.Random(0), []
    for _ in range(300):
        texts = draw.choices(WORDS, k=draw.choice([0, 1, 3, 60]))
        data, count = to_binary(texts), len(texts)
        assert read(data, count) == texts
        at = draw.randint(0, len(data))
        changed = data[:at] + draw.choice([b"\xff", b"\0", b"7"]) + data[at + 1 :]
        cases += [(changed, count), (data[:at], count), (data, count - 1), (data, count + 1)]
    found = [read(*case) for case in cases]
    assert None in found and any(found)
    monkeypatch.setattr(core, "IS_BUILT", False)
    assert [read(*case) for case in cases] == found
