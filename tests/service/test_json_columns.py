"""The core's columns against a whole JSON parser. CI also runs these under a sanitizer."""

import json
import math
import random
from collections import Counter

import jiter
import numpy as np
import pytest

from lifebelt.model.passengers import DRAFT
from lifebelt.model.presets import encoder_for
from lifebelt.model.records.columns import as_values
from lifebelt.model.trees import core
from lifebelt.service.http.json_body import parse_columns
from tests.samples import MAN

ENCODER = encoder_for(DRAFT)
KEYS = ("Fare", "sex", "id", "Ticket")
NUMBERS = (
    "0", "-0", "-0.0", "7", "-12", "7.25", "0.30000000000000004", "1e3", "2.5E-3", "1e+2", "1e999",
    "1e-999", "5e-324", "9007199254740993", "123456789012345678901234567890", "null",
)  # fmt: skip
OTHERS = ("true", "false", '""', '"male"', '"m\\u0061le"', '"é"', '"\\\\"', '"\\"},{:"', '"7"')
DAMAGE = (b"", *(bytes([each]) for each in b'[]{},:"\\ \n\x0b\0\xff0.e-+nN'))


def generate(draw):
    keys = ["age", *draw.sample(KEYS, draw.randint(0, 4))]
    values = draw.choice([NUMBERS, NUMBERS + OTHERS])
    gap = draw.choice(["", " ", "\r\n\t"])
    objects = [
        ",".join(f'{gap}"{key}"{gap}:{gap}{draw.choice(values)}{gap}' for key in keys)
        for _ in range(draw.randint(1, 4))
    ]
    return ("[" + ",".join(f"{gap}{{{each}}}{gap}" for each in objects) + f"]{gap}").encode()


def assert_as_parsed(columns, body):
    records = jiter.from_json(body, allow_inf_nan=False, catch_duplicate_keys=True)
    assert all(list(record) == [key for key, _ in columns] for record in records)
    for key, column in columns:
        expected = [record[key] for record in records]
        if isinstance(column, np.ndarray):
            assert all(each is None or float(each) == each for each in expected)
            assert not any(isinstance(each, bool) for each in expected)
            expected = [math.nan if each is None else float(each) for each in expected]
        assert repr(as_values(column)) == repr(expected)


def test_like_records_are_read_as_the_parser_reads_them():
    draw = random.Random(0)
    for _ in range(500):
        body = generate(draw)
        assert_as_parsed(parse_columns(body, ENCODER), body)


def test_a_damaged_body_is_read_alike_or_left_to_the_parser():
    draw, outcomes = random.Random(1), Counter()
    for _ in range(5000):
        body = generate(draw)
        place = draw.randrange(len(body))
        end = draw.choice([place, place, place + 1, place + 1, len(body)])
        body = body[:place] + draw.choice(DAMAGE) + body[end:]
        if columns := parse_columns(body, ENCODER):
            assert_as_parsed(columns, body)
        outcomes[columns is None] += 1
    assert min(outcomes[True], outcomes[False]) > 300


def test_many_distinct_values_keep_their_rows():
    body = json.dumps([{"id": f"row {row % 700}", "age": row / 7} for row in range(2048)]).encode()
    assert_as_parsed(parse_columns(body, ENCODER), body)


@pytest.mark.parametrize(
    "body",
    [
        b"[]",
        b"[{}]",
        b'[{"age":[1]}]',
        b'[{"Ticket":1,"Ticket":2,"age":1}]',
        b'[{"age":1,"\\u0061ge":2}]',
        b'[{"age":1,"sex":"m"},{"sex":"m","age":1}]',
        b'[{"age":1,"sex":"m"},{"age":1}]',
        b'[{"age":1},{"age":1,"sex":"m"}]',
        b'[{"age":1,"Ticket":"\\ud800"}]',
    ],
)
def test_any_other_array_is_left_to_the_parser(body):
    assert parse_columns(body, ENCODER) is None


@pytest.mark.parametrize("age", [30, None, "30", 200, 200.0, 1e20, 10**20, True])
def test_the_reply_is_the_same_without_the_core(api, monkeypatch, age):
    records = [MAN | {"id": 2**60}, MAN | {"age": age, "id": "b"}]
    with_core = api.post("/predict?explain=values", json=records)
    monkeypatch.setattr(core, "IS_BUILT", False)
    assert api.post("/predict?explain=values", json=records).content == with_core.content
