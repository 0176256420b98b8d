"""`lossd evaluate`, as a person at a terminal and a release pipeline meet it."""

import json
import os
import pty
import shlex
import signal
import subprocess
import termios

import numpy as np
import pytest
from sklearn.metrics import log_loss

import lossd
from lossd.cli.arguments import KINDS
from lossd.cli.main import main
from tests.library.samples import COLUMNS, assert_same, function_of, parts, predictions
from tests.support import LOSSD, Server

FRAME = predictions()
BOTH = "binary a.csv --labels y --probabilities old --probabilities new"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {**os.environ, "no_proxy": "127.0.0.1", "COLUMNS": "100"})
    FRAME.to_csv("a.csv", index=False)
    return tmp_path


@pytest.fixture
def evaluate(capsys):
    def run(line):
        status = main(["evaluate", *shlex.split(line)])
        return status, *capsys.readouterr()

    return run


def test_the_table_is_the_librarys(evaluate):
    status, out, err = evaluate(f"{BOTH} --groups site")
    assert (status, err) == (0, "")
    assert out == f"{lossd.evaluations.binary('a.csv', **COLUMNS)}\n"
    assert f"{log_loss(FRAME.y, FRAME.new):.5f}" in out


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"merge"}))
def test_every_kind_agrees_with_the_library(evaluate, folder, server, kind):
    example = KINDS[kind].example
    (folder / "request.json").write_text(json.dumps(example))
    for where in ("", f"--url {server.url}"):
        status, out, err = evaluate(f"{kind} request.json --json {where}")
        assert (status, err) == (0, "")
        assert_same(json.loads(out), function_of(KINDS[kind])(**example))


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_is_an_option(capsys, kind):
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", kind, "--help"])
    shown = capsys.readouterr().out
    names = KINDS[kind].file_fields().keys() - {"states"}
    assert all(f"--{name.replace('_', '-')}" in shown for name in names)


def test_saved_states_merge(evaluate, folder):
    for number, part in enumerate(parts(FRAME, 250)):
        part.to_csv("a.csv")
        (folder / f"state-{number}.json").write_text(evaluate(f"{BOTH} --partial")[1])
    status, out, _ = evaluate("merge 'state-*.json' --json --require better")
    expected = lossd.evaluations.binary(FRAME, labels="y", probabilities=["old", "new"])
    assert status == 0
    assert_same(json.loads(out)["models"], expected["models"], 1e-9)
    (folder / "state-3.json").write_text(evaluate(f"{BOTH} --partial --unit bits")[1])
    assert "state-3.json: The state differs in `unit`" in evaluate("merge 'state-*'")[2]


def test_a_report_is_no_state_to_merge(evaluate, folder):
    for name, option in (("state", "--partial"), ("report", "--json")):
        (folder / f"{name}.json").write_text(evaluate(f"{BOTH} {option}")[1])
    assert json.loads(evaluate("merge state.json --json")[1])["count"] == 600
    status, _, err = evaluate("merge state.json report.json")
    assert (status, "report.json: It holds no state" in err) == (2, True)


def test_each_model_may_have_its_own_saved_answers(evaluate, folder):
    example = KINDS["completions"].example
    for name, answers in example["models"].items():
        (folder / f"{name}.json").write_text(json.dumps(answers))
    options = " ".join(f"--models {name}={name}.json" for name in example["models"])
    report = json.loads(evaluate(f"completions {options} --json")[1])
    assert_same(report["models"], lossd.evaluations.completions(models=example["models"])["models"])


@pytest.mark.parametrize("flag", ["--no-header", "--header false", "--header=False"])
def test_flags_and_files_may_come_in_any_order(evaluate, folder, flag):
    (folder / "b.csv").write_text("1,0.5\n0,0.5\n")
    line = f"binary {flag} b.csv --labels 0 b.csv --probabilities=1 --unit bits --json"
    report = json.loads(evaluate(line)[1])
    assert (report["count"], report["models"]["1"]["cost"]) == (4, 1)


NUDGED = FRAME.new + np.where(FRAME.index % 2, 1e-3, -1e-3) * FRAME.new * (1 - FRAME.new)


@pytest.mark.parametrize(
    ("changes", "options", "better", "not_worse"),
    [
        ({}, "", 0, 0),
        ({}, "--reference new", 1, 1),
        ({}, "--reference new --margin 5", 1, 0),
        ({"old": FRAME.new}, "", 1, 0),
        ({"old": NUDGED}, "", 1, 1),
        ({"new": 1.0 - FRAME.y}, "--epsilon 0", 1, 1),
        ({"third": 1 - FRAME.new}, "--probabilities third", 1, 1),
        # Undecided, with an interval that reaches far below 0 but ends within the margin.
        ({"new": FRAME.old.mask(FRAME.index == 0, FRAME.y)}, "--margin 0.005", 1, 0),
        ({"y": 0, "new": FRAME.old / 2}, "", 1, 1),
    ],
)
def test_a_requirement_sets_the_status(evaluate, changes, options, better, not_worse):
    FRAME.assign(**changes).to_csv("a.csv")
    for requirement, expected in (("better", better), ("not-worse", not_worse)):
        status, out, err = evaluate(f"{BOTH} {options} --require {requirement}")
        assert (status, "verdict" in out, "is not shown" in err) == (expected, True, bool(expected))


@pytest.mark.parametrize("requirement", ["better", "not-worse"])
@pytest.mark.parametrize("models", [("bad", "good"), ("good", "bad"), ("good", "fine")])
def test_one_worse_model_fails_the_gate_wherever_it_stands(evaluate, folder, models, requirement):
    (folder / "a.csv").write_text("y,old,good,fine,bad\n" + "1,0,2,1,-1\n0,0,-3,-2,2\n" * 20)
    options = "--labels y --logits old --logits {} --logits {}".format(*models)
    status, _, err = evaluate(f"binary a.csv {options} --require {requirement}")
    assert (status, err.count("\n"), err.count("'bad' is not shown")) == (models.count("bad"),) * 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "KIND"),
        ("binery a.csv", "invalid choice"),
        ("binary", "name a file"),
        ("binary nowhere.csv", "nowhere.csv: There is no such file"),
        (f"{BOTH} --positive_label 1", "did you mean --positive-label"),
        (f"{BOTH} --level high", "--level: 'high' is not a number"),
        (f"{BOTH} --level 2", "--level: should be less than 1"),
        (f"{BOTH} --weights", "expected one argument"),
        (f"{BOTH} --weights site", "--weights: a.csv: column 'site', data row 1:"),
        (f"{BOTH} --groups '\x1b[2J'", r"no column is named '\x1b[2J'"),
        ("binary a.csv --labels site --probabilities old", "--positive-label"),
        ("binary a.csv --labels y --probabilities old --require better", "two models"),
        (f"{BOTH} --partial --require better", "--partial"),
        (f"{BOTH} --partial --html a.html", "--partial gives a state"),
        (f"{BOTH} --html nowhere/a.html", "--html: nowhere/a.html: No such"),
        (f"{BOTH} --html a.csv", "a.csv is named like data"),
        (f"{BOTH} --html ''", "the path is empty"),
        ("binary a.csv --probabilities old new", "--probabilities old --probabilities new"),
        (f"{BOTH} --url localhost", "http://"),
        (f"{BOTH} --url=", "http://"),
        ("binary empty.csv --labels y --logits z", "empty.csv: The data set has no rows"),
        ("binary request.json", "(at /models/a/logits/1)"),
        (f"{BOTH} --worst 0 nowhere", "nowhere: There is no such file"),
        ("merge a.csv", "a.csv"),
        ("completions --models a.json", "NAME=FILE"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(evaluate, folder, line, cause):
    (folder / "empty.csv").write_text("y,z\n")
    (folder / "request.json").write_text('{"labels":[1,0],"models":{"a":{"logits":[1,null]}}}')
    status, out, err = evaluate(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not any(folder.glob("*.html"))


def test_a_missing_option_is_met_with_a_command_that_works(evaluate):
    FRAME.rename(columns={"old": "p old", "new": "p_new"}).to_csv("a.csv", index=False)
    status, out, err = evaluate("binary a.csv")
    assert (status, out) == (2, "")
    assert err.startswith("lossd: --labels: a.csv: is required")
    suggestion = err.splitlines()[-1].strip().removeprefix("lossd evaluate ")
    assert list(json.loads(evaluate(f"{suggestion} --json")[1])["models"]) == ["p old", "p_new"]


def test_a_service_gets_the_key_and_shards(evaluate):
    with Server(api_key="key", max_body_bytes=5_000) as server:
        assert "key" in evaluate(f"{BOTH} --url {server.url}")[2]
        os.environ["LOSSD_API_KEY"] = "key"
        out = evaluate(f"{BOTH} --json --url {server.url}")[1]
    assert_same(json.loads(out), json.loads(evaluate(f"{BOTH} --json")[1]), 1e-9)
    status, _, err = evaluate(f"{BOTH} --url http://me:secret@127.0.0.1:{server.port}")
    assert (status, "gave no answer" in err, "secret" in err) == (2, True, False)


def test_an_empty_shard_has_a_state_but_no_report(evaluate, folder):
    FRAME[:0].to_csv("a.csv", index=False)
    (folder / "state.json").write_text(evaluate(f"{BOTH} --partial")[1])
    status, _, err = evaluate("merge state.json")
    assert (status, err.startswith("lossd: The states: hold no records")) == (2, True)


def test_a_wrong_url_is_not_blamed_on_the_file(evaluate, server):
    status, _, err = evaluate(f"{BOTH} --url {server.url}/v1")
    assert status == 2
    assert err.startswith("lossd: /v1/v1/evaluations/binary is 404")


def test_completions_with_only_bounds_cannot_meet_a_requirement(evaluate, folder):
    token = {"token": "a", "logprob": -9999.0, "bytes": [97], "top_logprobs": []}
    (folder / "a.json").write_text(json.dumps({"choices": [{"logprobs": {"content": [token]}}]}))
    status, _, err = evaluate("completions --models a=a.json --models b=a.json --require better")
    assert (status, "no costs to compare" in err) == (2, True)


def test_the_report_is_saved_as_a_page(evaluate, folder):
    assert evaluate(f"{BOTH} --html report.html")[0] == 0
    assert "<html" in (folder / "report.html").read_text(encoding="utf-8")


def command(line, **options):
    return subprocess.Popen([LOSSD, "evaluate", *shlex.split(line)], env=os.environ, **options)


def test_a_closed_pipe_keeps_the_verdict():
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with command(f"{BOTH} --require better", **streams) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_any_name_prints_in_any_encoding():
    FRAME.assign(site="北").to_csv("a.csv")
    os.environ["PYTHONIOENCODING"] = "cp1252"
    with command(f"{BOTH} --groups site", stdout=subprocess.PIPE) as process:
        assert (b"\\u5317" in process.stdout.read(), process.wait()) == (True, 0)


def test_the_command_does_not_load_pandas():
    FRAME.to_parquet("a.parquet")
    os.environ["PYTHONPROFILEIMPORTTIME"] = "1"
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with command(BOTH.replace("csv", "parquet") + " --groups site", **streams) as process:
        imported = process.stderr.read()
    assert (process.returncode, b"pyarrow." in imported, b"pandas.core" in imported) == (
        0,
        True,
        False,
    )


def test_an_interrupt_ends_it_quietly(folder):
    os.mkfifo("slow.csv")
    with command("binary slow.csv", stderr=subprocess.PIPE) as process:
        with (folder / "slow.csv").open("w"):
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_progress_is_shown_on_a_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with command(f"{BOTH} --json", stdout=subprocess.PIPE, stderr=terminal) as process:
        assert json.load(process.stdout)["count"] == 600
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"%|" in shown.read(1000)
