"""A file with one fault is refused for that fault, and its twin without the fault is scored."""

import io
import json
import math
import zipfile

import numpy as np
import pyarrow as pa
import pytest

import lossd
from lossd.formats.query import read_query
from lossd.formats.registry import ARROW, CSV, FORM, JSON, JSON_LINES, NPZ, SAFETENSORS, readers_for
from lossd.library.families import FAMILIES
from lossd.limits import UNLIMITED
from lossd.operations.refusals import located
from lossd.operations.run import run
from tests.formats.files import as_arrow, as_jsonl, as_npz, as_safetensors

BINARY = FAMILIES["losses"]["binary_cross_entropy"]
CATEGORICAL = FAMILIES["losses"]["categorical_cross_entropy"]
REPORT = FAMILIES["evaluations"]["binary"]
CLASS_REPORT = FAMILIES["evaluations"]["categorical"]


def cost(operation, media_type, body, query=""):
    fields = operation.json_fields() if media_type == JSON else operation.file_fields()
    try:
        selection = read_query(query.encode(), fields)
        document = readers_for(fields)[media_type](body, selection, fields, UNLIMITED)
    except lossd.errors.InvalidError as error:
        raise located(error) from None
    answer = run(operation, *document)
    return next(iter(answer["models"].values()))["cost"] if "models" in answer else answer["cost"]


def json_with(logits, query=""):
    return BINARY, JSON, b'{"labels": [1], "logits": ' + logits, query


def csv_with(text, query="", operation=BINARY):
    return operation, CSV, text.encode(), query


def scores(column, write=as_arrow, labels=(0, 1), query="", operation=CATEGORICAL):
    media_type = {as_arrow: ARROW, as_jsonl: JSON_LINES, as_npz: NPZ}[write]
    return operation, media_type, write({"labels": list(labels), "logits": column}), query


def tensors(permutation):
    storage = pa.FixedSizeListArray.from_arrays(np.zeros(8), 4)
    kind = pa.fixed_shape_tensor(pa.float64(), [2, 2], permutation=permutation)
    return scores(pa.ExtensionArray.from_storage(kind, storage), labels=[[0, 1]] * 2)


def nested(depth, write):
    zeros = np.zeros([1] * depth)
    column = zeros if write is as_npz else zeros.tolist()
    return scores(column, write, labels=column, operation=BINARY)


def sparse(**changes):
    vector = {"type": 0, "size": 2, "indices": [1], "values": [0.0]}
    return scores([vector | changes] * 2)


def labelled(*names, score=0.0, **options):
    return scores([[{"label": name, "score": score} for name in names]] * 2, **options)


def named_groups(names):
    return REPORT, NPZ, as_npz({"labels": [1], "logits": [0.0], "groups": names}), ""


def arrow_groups(names):
    return REPORT, ARROW, as_arrow({"labels": [1], "logits": [0.0], "groups": names}), ""


def decimals(scale):
    return scores(
        pa.array([0, 0], pa.decimal128(5)).view(pa.decimal128(5, scale)), operation=BINARY
    )


def deep_npz(rank):
    arrays = dict.fromkeys(["z0", "z1"], np.zeros([1] * rank))
    return CATEGORICAL, NPZ, as_npz({"labels": [1], **arrays}), "logits=z*"


def deep_tensor(rank):
    kind = pa.fixed_shape_tensor(pa.float64(), [1] * rank + [2])
    storage = pa.FixedSizeListArray.from_arrays(np.zeros(2), 2)
    return scores(pa.ExtensionArray.from_storage(kind, storage), labels=[1])


def lines_with(members):
    return REPORT, JSON_LINES, b'{"labels": 1, "logits": 0, %b}' % members


def documents(*rows):
    column = pa.array(rows, pa.list_(pa.float64()))
    return FAMILIES["evaluations"]["tokens"], ARROW, as_arrow({"log_probabilities": column})


def npy(array):
    sink = io.BytesIO()
    np.save(sink, array)
    return sink.getvalue()


def zipped(logits, compression=zipfile.ZIP_STORED):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr("labels.npy", npy([1]))
        archive.writestr("logits.npy", logits, compression)
    return BINARY, NPZ, sink.getvalue()


def form(header):
    return BINARY, FORM, b"--b\r\n%b\r\n\r\nlabels,logits\n1,0\r\n--b--\r\n" % header


def edited(file, old, new):
    operation, media_type, body = file
    return operation, media_type, body.replace(old, new)


ARCHIVE = zipped(npy([0]))
TENSORS = BINARY, SAFETENSORS, as_safetensors({"labels": [1], "logits": [0]})
ONE_ROW = "labels,logits\n1,0\n"
ROWS = [[[0.0, 0.0]] * 2] * 2
BY_NAME = {"labels": "ab", "operation": CLASS_REPORT}

# What is said of the faulty file, that file, and its twin, whose scores are all even.
TWINS = {
    "a value of over 1 MiB": (json_with(b'["%b"]}' % (b"x" * (5 << 20))), json_with(b"[0]}")),
    "an integer too long": (
        json_with(b'[0], "epsilon": %b}' % (b"1" * 5_000)),
        json_with(b'[0], "epsilon": 0}'),
    ),
    "/weights: in the query names a column": (
        json_with(b"[0]}", "weights=w"),
        json_with(b"[0]}", "unit=nats"),
    ),
    "/unit: is given in both": (
        json_with(b'[0], "unit": "nats"}', "unit=nats"),
        json_with(b'[0], "unit": "nats"}'),
    ),
    "/logits: is given more than once": (json_with(b'[0], "logits": [0]}'), json_with(b"[0]}")),
    "/epsilon: .* nests too deep": (
        json_with(b'[0], "epsilon": %b0%b}' % (b'{"a":' * 900, b"}" * 900)),
        json_with(b"[0]}"),
    ),
    "/epsilon: has too many members": (
        json_with(b'[0], "epsilon": %b}' % json.dumps(dict.fromkeys(range(1_000), 0)).encode()),
        json_with(b"[0]}"),
    ),
    "Line 1 .* is not Unicode": (lines_with(rb'"\udc00": 1'), lines_with(rb'"\u00e9": 1')),
    "cannot be read as JSON Lines: .* surrogates": (
        lines_with(rb'"groups": "\udc00"'),
        lines_with(rb'"groups": "\u00e9"'),
    ),
    "The file is not utf-16: .* BOM": (
        (BINARY, CSV, ONE_ROW.encode("utf-16-le"), "charset=utf-16"),
        (BINARY, CSV, ONE_ROW.encode("utf-16"), "charset=utf-16"),
    ),
    "/logits: .* 'decimal128.*, not numbers": (decimals(1_000), decimals(2)),
    "/logits: array 'z0': nests more than 4": (deep_npz(64), deep_npz(1)),
    "/logits: column 'logits': nests more than 4": (deep_tensor(64), deep_tensor(0)),
    "/log_probabilities/0: .* is empty": (documents(None), documents([-math.log(2)])),
    "/unit: is given more than once": (
        csv_with(ONE_ROW, "unit=nats&unit=bits"),
        csv_with(ONE_ROW, "unit=nats"),
    ),
    "/logits: 'logits' is given as a model twice": (
        csv_with(ONE_ROW, "logits=logits&logits=logits", REPORT),
        csv_with(ONE_ROW, "logits=logits", REPORT),
    ),
    "/logits: more than one column is named 'z0'": (
        csv_with("labels,z0,z1,z0\n1,0,0,5\n", "logits=z*", CATEGORICAL),
        csv_with("labels,z0,z1,y0\n1,0,0,5\n", "logits=z*", CATEGORICAL),
    ),
    "Data row 501 has more cells than the header": (
        csv_with("labels,logits\n" + "1,0,\n" * 500 + "1,0,5\n"),
        csv_with("labels,logits\n" + "1,0,\n" * 501),
    ),
    "is it cut short, or a note": (
        csv_with(ONE_ROW + " \n" * 10_001 + "1,0\n"),
        csv_with(ONE_ROW + " \n" * 10_000 + "1,0\n"),
    ),
    "/logits: takes columns that differ in shape": (
        (CATEGORICAL, NPZ, as_npz({"labels": [1], "z0": [0], "z1": [0, 0]}), "logits=z*"),
        (CATEGORICAL, NPZ, as_npz({"labels": [1], "z0": [0], "z1": [0]}), "logits=z*"),
    ),
    "/logits/1: .* has 1 items, but the first has 2": (
        scores([ROWS[0], ROWS[1][:1]], labels=[[0, 1]] * 2),
        scores(ROWS, labels=[[0, 1]] * 2),
    ),
    "/logits/1: .* is empty": (
        scores([ROWS[0], None], labels=[[0, 1]] * 2),
        scores(ROWS, labels=[[0, 1]] * 2),
    ),
    "/logits: .* permuted axes": (tensors([1, 0]), tensors([0, 1])),
    "/labels: column 'labels': nests more than 4": (nested(5, as_arrow), nested(4, as_arrow)),
    "/labels: array 'labels': nests more than 4": (nested(5, as_npz), nested(4, as_npz)),
    "/labels: .* holds objects": (
        (BINARY, JSON_LINES, b'{"logits": 0, "labels": %b}' % (b"[" * 700 + b"]" * 700)),
        nested(4, as_jsonl),
    ),
    "/logits/0: .* is a vector": (sparse(indices=[0, 1]), sparse()),
    "/logits: .* scores are not numbers": (sparse(values=["high"]), sparse()),
    "/logits: .* labels are not names": (labelled([0], [1]), labelled("0", "1")),
    "scores 'a', 'c', but the classes are 'a', 'b'": (
        labelled("a", "c", query="classes=a&classes=b", **BY_NAME),
        labelled("b", "a", query="classes=a&classes=b", **BY_NAME),
    ),
    "/groups: .* 'binary', not numbers or text": (arrow_groups([b"\xff"]), arrow_groups([b"a"])),
    "/groups: .* not Unicode": (named_groups([b"\xff"]), named_groups([b"a"])),
    "/groups: .* text that is not Unicode": (
        named_groups(np.array([0x110000], np.uint32).view("U1")),
        named_groups(["\U0010ffff"]),
    ),
    "one .npy array": ((BINARY, NPZ, npy([0])), ARCHIVE),
    "'logits' .* not an .npy array": (zipped(npy([0]).replace(b"NUMPY", b"OTHER")), ARCHIVE),
    "not where the listing says": (edited(ARCHIVE, b"PK\3\4", b"PK\0\0"), ARCHIVE),
    "other than deflate": (zipped(npy([0]), zipfile.ZIP_BZIP2), ARCHIVE),
    "cut short, or in another format": ((BINARY, SAFETENSORS, ONE_ROW.encode()), TENSORS),
    "/epsilon: takes a single value": (
        json_with(b'[0], "epsilon": [[0]]}'),
        json_with(b'[0], "epsilon": 0}'),
    ),
    "The form cannot be read": (
        form(b"no header"),
        form(b'Content-Disposition: form-data; name="file"; filename="a.csv"'),
    ),
}


@pytest.mark.parametrize("cause", TWINS)
def test_one_fault(cause):
    faulty, sound = TWINS[cause]
    assert cost(*sound) == pytest.approx(math.log(2))
    with pytest.raises(lossd.Error, match=cause):
        cost(*faulty)


def test_saved_answers_and_the_query_may_not_both_set_an_option():
    completions = FAMILIES["evaluations"]["completions"]
    body = json.dumps({**completions.example, "unit": "bits"}).encode()
    assert cost(completions, JSON_LINES, body) == pytest.approx(
        cost(completions, JSON_LINES, json.dumps(completions.example).encode()) / math.log(2)
    )
    with pytest.raises(lossd.Error, match="/unit: is given more than once"):
        cost(completions, JSON_LINES, body, "unit=nats")


def test_saved_answers_that_are_not_json_are_refused_with_the_place():
    with pytest.raises(lossd.Error, match=r"not valid JSON: .* at line 3, column 7"):
        cost(FAMILIES["evaluations"]["completions"], JSON_LINES, b'{}\n{}\n{"a": }')


def test_commas_inside_text_do_not_count_as_the_array_s():
    body = b'{"labels": [[1], [1]], "weights": [0, 1], "logits": [[%b], [0]]}'
    assert cost(BINARY, JSON, body % b'"1,2"') == pytest.approx(math.log(2))


def test_saved_answers_are_not_looked_for_in_a_table(tmp_path):
    (tmp_path / "a.csv").write_text(ONE_ROW)
    with pytest.raises(lossd.Error, match=r"should end in one of \.jsonl, \.ndjson, \.json"):
        lossd.evaluations.completions(tmp_path / "a.csv")


def test_a_column_that_only_some_files_have_is_not_passed_over(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(ONE_ROW)
    assert lossd.evaluations.binary(tmp_path)["count"] == 2
    (tmp_path / "b.csv").write_text("labels,logits,weights\n1,0,5\n")
    with pytest.raises(lossd.Error, match=r"/weights: .*b\.csv.* but not in all"):
        lossd.evaluations.binary(tmp_path)
