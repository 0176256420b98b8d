"""The block reader and writer, held equal to the standard library's `json`."""

import json
import math
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from lossd.errors import InvalidError, TooLargeError, UnreadableError
from lossd.formats.document import Selection
from lossd.formats.json import lists
from lossd.formats.json.reader import read_json
from lossd.formats.json.writer import write_json
from lossd.inputs.arrays import check_column
from lossd.inputs.flaws import rectangular, settled
from lossd.inputs.names import Names, name_at, name_of
from lossd.inputs.roles import Kind, Role
from lossd.limits import Limits

KINDS = {"x": Kind.NUMBERS, "y": Kind.LABELS, "unit": Kind.TEXT, "classes": Kind.CLASSES}
FIELDS = {name: Role(kind) for name, kind in KINDS.items()}
LIMITS = Limits(10**6, 10**5, 10**5)


def read(body, block_bytes=1 << 17, limits=LIMITS):
    with (
        patch("lossd.formats.json.arrays.BLOCK_BYTES", block_bytes),
        patch.object(lists, "_LONG_LIST_BYTES", 0),
    ):
        values = read_json(body, Selection({}), FIELDS, limits).values
    return {name: all_counted(name, value) for name, value in values.items()}


def all_counted(name, value):
    """Refuse what a reader carries, as a request does when every record counts."""
    try:
        is_array = isinstance(value, np.ndarray)
        return settled(check_column(value) if is_array else rectangular(value), None)
    except InvalidError as error:
        raise InvalidError(str(error), name, *error.path) from None


class RefusedError(Exception):
    pass


def shape_and_leaves(value):
    if not isinstance(value, list):
        return (), [value]
    items = [shape_and_leaves(item) for item in value]
    if len({shape for shape, _ in items}) != 1:
        raise RefusedError
    return (len(items), *items[0][0]), [leaf for _, leaves in items for leaf in leaves]


def plainly(body):
    """Each array's shape and values, read the slow and obvious way."""
    try:
        members = json.loads(body.decode(), object_pairs_hook=tuple)
    except ValueError:
        raise RefusedError from None
    names = [name for name, _ in members] if isinstance(members, tuple) else ["?"]
    if len(set(names)) != len(names) or not set(names) <= FIELDS.keys():
        raise RefusedError
    found = {}
    for name, value in members:
        if name in ("x", "y") and isinstance(value, list):
            shape, leaves = shape_and_leaves(value)
            if len(shape) > 4 or any(leaf is None or isinstance(leaf, tuple) for leaf in leaves):
                raise RefusedError
            found[name] = shape, list(map(as_number if name == "x" else as_name, leaves))
    return found


def as_number(leaf):
    if type(leaf) not in (int, float) and leaf not in ("Infinity", "-Infinity"):
        raise RefusedError
    return name_of(float(str(leaf)))


def as_name(leaf):
    if leaf != leaf:
        raise RefusedError
    return name_of(leaf)


def assert_read_plainly(body, block_bytes):
    try:
        expected = plainly(body)
    except RefusedError:
        expected = None
    try:
        got = {
            name: (column.shape, [name_at(column, at) for at in range(column.size)])
            for name, column in read(body, block_bytes).items()
            if isinstance(column, np.ndarray | Names)
        }
    except InvalidError, UnreadableError:
        got = None
    assert got == expected


numbers = st.floats(allow_nan=False) | st.integers(-9, 9) | st.integers(-(10**25), 10**25)
extended = numbers | st.sampled_from(["Infinity", "-Infinity", math.inf, -math.inf, 9.99e307])
texts = st.text('[]{},:"\\ I1é\n', max_size=6)
anything = extended | texts | st.booleans() | st.sampled_from([None, math.nan, {}, {"a": [1]}])
digits = st.integers(0, 9)
ragged = st.recursive(digits, lambda inner: st.lists(inner, max_size=3), max_leaves=12)


@st.composite
def rectangles(draw):
    item = draw(
        st.sampled_from([digits, numbers, extended, texts, st.booleans(), anything, ragged])
    )
    for length in draw(st.lists(st.integers(1, 4), min_size=1, max_size=3)):
        item = st.lists(item, min_size=length, max_size=length)
    return draw(item)


@st.composite
def bodies(draw):
    array = rectangles() | st.lists(ragged, max_size=3)
    members = draw(st.dictionaries(st.sampled_from("xy"), array, min_size=1))
    members |= draw(st.fixed_dictionaries({}, optional={"classes": st.lists(texts, max_size=2)}))
    style = st.sampled_from(
        [{}, {"indent": 1}, {"separators": (",", ":")}, {"ensure_ascii": False}]
    )
    return json.dumps(members, **draw(style)).encode()


block_sizes = st.sampled_from([0, 3, 11, 1 << 17])


@settings(max_examples=600)
@given(bodies(), block_sizes)
def test_well_formed_bodies_read_as_json_reads_them(body, block_bytes):
    assert_read_plainly(body, block_bytes)


@settings(max_examples=1000)
@given(bodies(), block_sizes, st.data())
def test_damaged_bodies_read_as_json_reads_them(body, block_bytes, data):
    at = data.draw(st.integers(0, len(body)))
    inserted = data.draw(st.sampled_from([b"", *(bytes([x]) for x in b'[],"{}0-.e I\xff\x0c')]))
    assert_read_plainly(
        body[:at] + inserted + body[at + data.draw(st.integers(0, 2)) :], block_bytes
    )


@pytest.mark.parametrize("block_bytes", [0, 4, 1 << 17])
@pytest.mark.parametrize(
    ("array", "path", "cause"),
    [
        ("[[1,2],[3],[4,5,6]]", (1,), "shorter"),
        ("[[1,2],[3,4,5]]", (1,), "longer"),
        ("[[1,2],[3,[4]]]", (1, 1), "depth"),
        ("[[1,2],3]", (1,), "depth"),
        ("[[[1],[2]],[[3]]]", (1,), "shorter"),
        ("[[1,2],[3,null]]", (1, 1), "null"),
        ('[1,2,3,"4"]', (3,), "quotes"),
        ('[1,"2,[{",3]', (1,), "quotes"),
        ("[1,true]", (1,), "true"),
        ("[[1],[]]", (1,), "empty"),
        ("[]", (), "empty"),
        ('[[1,2],[3,{"a":1}]]', (1, 1), "object"),
        ("[" * 5000, (), "deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_pointed_at(array, path, cause, block_bytes):
    with pytest.raises(InvalidError, match=cause) as refused:
        read(b'{"x": %b}' % array.encode(), block_bytes)
    assert refused.value.path == ("x", *path)


@pytest.mark.parametrize("block_bytes", [0, 1 << 17])
@pytest.mark.parametrize(
    "body", ['{"x": [1, 2,\n 3 4]}', '{"x": [[1, 2], [3, 0x]]}', '{"x": [1] "y"}', '{"x": [1, 2']
)
def test_a_syntax_error_gives_its_position(body, block_bytes):
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(body)
    place = f"line {expected.value.lineno}, column {expected.value.colno} "
    with pytest.raises(UnreadableError, match=place):
        read(body.encode(), block_bytes)


def test_half_a_surrogate_pair_is_refused():
    for body in (rb'{"y": ["\ud800"]}', rb'{"unit": "\ud800"}', rb'{"\ud800": 1}'):
        with pytest.raises(UnreadableError, match="surrogate"):
            read(body)


def test_rows_that_would_be_padded_count_as_numbers():
    with pytest.raises(TooLargeError):
        read(b'{"x": [[1, 2, 3], null, null]}', limits=Limits(99, 8, 99))


def test_the_count_of_numbers_is_exact():
    body = b'{"x": [1, 2, 3], "y": [[1], [2]], "unit": "bits"}'
    assert read(body, limits=Limits(99, 5, 99))["unit"] == "bits"
    with pytest.raises(TooLargeError):
        read(body, limits=Limits(99, 4, 99))


@given(
    arrays.arrays(np.float64, arrays.array_shapes(max_dims=4), elements=st.floats(allow_nan=False)),
    st.sampled_from([1, 5, 1000]),
    st.booleans(),
)
def test_an_answer_reads_back_exactly(array, block_numbers, is_transposed):
    array = array.T if is_transposed else array
    with patch("lossd.formats.json.writer.BLOCK_NUMBERS", block_numbers):
        text = b"".join(write_json({"name": "null", "cost": -math.inf, "values": array}))
    got = json.loads(text, parse_constant=pytest.fail)
    assert (got["name"], got["cost"]) == ("null", "-Infinity")
    assert np.array_equal(np.array(got["values"], object).astype(float), array)
    assert text.count(b"null") == 1


@pytest.fixture(params=["ssrjson", "orjson"])
def float_writer(request, monkeypatch):
    module = pytest.importorskip("ssrjson") if request.param == "ssrjson" else None
    monkeypatch.setattr("lossd.formats.json.writer.ssrjson", module)


@pytest.mark.usefixtures("float_writer")
def test_floats_come_back_bit_for_bit():
    patterns = np.random.default_rng(0).integers(2**64, size=2_000_000, dtype=np.uint64)
    powers = np.concatenate([2.0 ** np.arange(-1074, 1024), 10.0 ** np.arange(-323, 309)])
    edges = [0, math.inf, 2**53 + 2, 9e15, 1e22, 1e23, 0.3, np.finfo(float).max]
    edges = np.concatenate([edges, powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf)])
    floats = np.concatenate([edges, -edges, patterns.view(np.float64)])
    floats = floats[~np.isnan(floats)]
    text = b"".join(write_json({"count": 1, "values": floats}))
    back = np.array(json.loads(text, parse_constant=pytest.fail)["values"], object).astype(float)
    assert np.array_equal(back.view(np.uint64), floats.view(np.uint64))


@pytest.mark.usefixtures("float_writer")
def test_nan_is_never_written():
    with pytest.raises(ArithmeticError):
        write_json({"count": 1, "values": np.append(np.ones(5000), math.nan)})
