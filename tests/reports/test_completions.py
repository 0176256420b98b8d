"""Saved completions in each layout, and their bounds against the full distributions."""

import json
from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import log_softmax

import lossd
from lossd.errors import TooLargeError
from lossd.formats.document import Selection
from lossd.formats.saved import read_saved
from lossd.limits import Limits
from lossd.operations.evaluations.completions import EvaluateCompletions
from tests.reports.data import assert_same_report, merge
from tests.support import answer, assert_close, refusal

PATH = "/v1/evaluations/completions"
VOCABULARY = 12


class Text(NamedTuple):
    """A model's whole distribution at each position, and the tokens that came."""

    logs: np.ndarray
    ids: list[int]

    def tops(self, k):
        """Each position's actual token, its row, and the top k."""
        for actual, row in zip(self.ids, self.logs.tolist(), strict=True):
            yield actual, row, np.argsort(row)[::-1][:k].tolist()

    def losses(self):
        return -self.logs[np.arange(len(self.ids)), self.ids]


def texts(random, length=6, spread=2.0, noise=0.5):
    """Two models on one text."""
    logits = spread * random.normal(size=(length, VOCABULARY))
    ids = (logits / 3 + random.gumbel(size=logits.shape)).argmax(1).tolist()
    noisy = logits + noise * random.normal(size=logits.shape)
    return [Text(log_softmax(each, 1), ids) for each in (logits, noisy)]


def spelling(token):
    """Tokens 0 to 2 are parts of characters, and so display alike."""
    return bytes([0x80 + token if token < 3 else 97 + token])


def shown(token):
    return spelling(token).decode(errors="replace")


def chat_token(token, logprob):
    return {"token": shown(token), "logprob": logprob, "bytes": list(spelling(token))}


def vllm_token(token, logprob):
    return {"token": shown(token), "logprob": logprob, "bytes": list(shown(token).encode())}


def chat_of(content):
    return {"object": "chat.completion", "choices": [{"logprobs": {"content": content}}]}


def chat(text, k, censors=False):
    return chat_of(
        [
            chat_token(actual, -9999.0 if censors and actual not in top else row[actual])
            | {"top_logprobs": [chat_token(token, row[token]) for token in top]}
            for actual, row, top in text.tops(k)
        ]
    )


def censored_chat(text, k):
    return chat(text, k, censors=True)


def vllm_chat(text, k):
    """The actual token comes first, and displaces the k-th."""
    return chat_of(
        [
            vllm_token(actual, row[actual])
            | {"top_logprobs": [vllm_token(t, row[t]) for t in dict.fromkeys([actual, *top])][:k]}
            for actual, row, top in text.tops(k)
        ]
    )


def legacy(text, k, name=shown):
    """An echoed prompt. The actual token is added to the top k."""
    tops = [{name(t): row[t] for t in [*top, actual]} for actual, row, top in text.tops(k)]
    logprobs = {
        "tokens": list(map(name, [5, *text.ids])),
        "token_logprobs": [None, *(-text.losses()).tolist()],
        "top_logprobs": [None, *tops],
    }
    return {"object": "text_completion", "choices": [{"index": 0, "logprobs": logprobs}]}


def legacy_with_ids(text, k):
    return legacy(text, k, "token_id:{}".format)


def legacy_with_bytes(text, k):
    return legacy(text, k, lambda t: f"bytes:\\x{spelling(t).hex()}")


def prompt_logprobs(text, k):
    def entry(token, row):
        rank = sum(other >= row[token] for other in row)
        return {"logprob": row[token], "rank": rank, "decoded_token": shown(token)}

    entries = [{str(t): entry(t, row) for t in [actual, *top]} for actual, row, top in text.tops(k)]
    return {"choices": [{"logprobs": None, "prompt_logprobs": [None, *entries]}]}


def echo_with_prompt_logprobs(text, k):
    return {"choices": [prompt_logprobs(text, k)["choices"][0] | legacy(text, k)["choices"][0]]}


def chat_with_prompt_logprobs(text, k):
    prompt, reply = (Text(text.logs[part], text.ids[part]) for part in (slice(2), slice(2, None)))
    entries = prompt_logprobs(prompt, k)["choices"][0]["prompt_logprobs"]
    by_id = [dict(sorted(entry.items())) for entry in entries[1:]]
    return chat(reply, k) | {
        "prompt_logprobs": [None, *by_id],
        "prompt_token_ids": [5, *prompt.ids],
    }


def batch_line(name, body):
    return {"custom_id": name, "response": {"status_code": 200, "body": body}, "error": None}


LOSSLESS = [chat, legacy_with_ids, legacy_with_bytes, prompt_logprobs, echo_with_prompt_logprobs]
LOSSLESS += [chat_with_prompt_logprobs]


def evaluate(*models, **options):
    return lossd.evaluations.completions(models=dict(zip("pqr", models, strict=False)), **options)


def entropy(text):
    return -(np.exp(text.logs) * text.logs).sum(1).mean()


def kl(p, q):
    return (np.exp(p.logs) * (p.logs - q.logs)).sum(1).mean()


@pytest.mark.parametrize("layout", [*LOSSLESS, censored_chat, vllm_chat, legacy])
def test_every_bound_holds(layout):
    random = np.random.default_rng(0)
    for trial in range(60):
        # With few positions, the slack at one cannot hide a fault at another.
        length = 3 if layout is chat_with_prompt_logprobs else random.integers(1, 4)
        p, q = texts(random, length, random.choice([0.3, 2, 9]), random.choice([0.01, 1]))
        model = evaluate(layout(p, trial % 6), layout(q, trial % 6), worst=0)["models"]["q"]
        if model["censored"]:
            assert model["cost_at_least"] <= q.losses().mean() + 1e-9
            assert not {"cost", "perplexity", "interval", "worst"} & model.keys()
        else:
            assert_close(model["cost"], q.losses().mean())
        assert 0 <= model["entropy_at_least"] <= entropy(q) + 1e-12
        assert 0 <= model["kl_at_least"] <= kl(p, q) + 1e-12
        assert model["kl_positions"] == length


@pytest.mark.parametrize("layout", LOSSLESS)
def test_whole_lists_make_the_bounds_exact_and_allow_a_token_report(layout):
    random = np.random.default_rng(1)
    pairs = [texts(random, length) for length in (4, 7, 5)]
    report = evaluate(*([layout(pair[side], VOCABULARY) for pair in pairs] for side in (0, 1)))
    p, q = (Text(np.vstack([pair[side].logs for pair in pairs]), []) for side in (0, 1))
    assert_close(report["models"]["q"]["entropy_at_least"], entropy(q), 1e-9)
    assert_close(report["models"]["q"]["kl_at_least"], kl(p, q), 1e-9)
    logs = {m: [(-pair[side].losses()).tolist() for pair in pairs] for side, m in enumerate("pq")}
    expected = lossd.evaluations.tokens(log_probabilities=logs)
    own = ["censored", "at_least", "kl_positions", "count", "label", "clipped", "bits_per_byte"]
    assert_same_report(report, expected, but=own)


def position(actual, logprob, **top):
    def token(text, value):
        return {"token": text, "logprob": value, "bytes": list(text.encode())}

    return token(actual, logprob) | {"top_logprobs": [token(t, np.log(p)) for t, p in top.items()]}


@pytest.mark.parametrize(
    ("top", "most", "masses"),
    [
        ({"a": 0.5, "b": 0.2}, 0.2, [0.5, 0.2, 0.2, 0.1]),
        ({"a": 0.6, "b": 0.3}, 0.1, [0.6, 0.3, 0.1]),
        ({"a": 0.75, "b": 0.25 - 1e-9}, 0.25, [0.75, 0.25]),
        ({}, 1, [1]),
    ],
)
def test_a_censored_token_is_as_likely_as_its_list_allows(top, most, masses):
    model = evaluate(chat_of([position("z", -9999, **top)]), unit="bits")["models"]["p"]
    assert model["censored"] == 1
    assert_close(model["cost_at_least"], -np.log2(most), 1e-7)
    assert_close(model["perplexity_at_least"], 1 / most, 1e-7)
    assert_close(model["entropy_at_least"], -np.dot(masses, np.log2(masses)), 1e-7)


def test_the_actual_token_sets_the_cap_only_within_the_top_k():
    def entropy_of(*tops):
        logprobs = {
            "tokens": ["z"] * len(tops),
            "token_logprobs": [np.log(top["z"]) for top in tops],
            "top_logprobs": [{token: np.log(p) for token, p in top.items()} for top in tops],
        }
        return evaluate({"choices": [{"logprobs": logprobs}]})["models"]["p"]["entropy_at_least"]

    first, within = {"z": 0.5, "a": 0.25}, {"a": 0.5, "z": 0.125}
    assert_close(entropy_of(first, within), (1.5 + 2) / 2 * np.log(2))
    beyond = {"a": 0.375, "b": 0.25, "z": 0.125}
    masses = [0.5, 0.25, 0.25, 0.375, 0.25, 0.25, 0.125]
    assert_close(entropy_of(first, beyond), -np.dot(masses, np.log(masses)) / 2)


def test_tokens_that_may_only_display_alike_prove_nothing():
    def saved(the):
        tops = [{"a": -0.5, "b": -2.0, "c": -3.0}, {"a": np.log(0.25), "the": np.log(the)}]
        return legacy_of(tokens=["a", "a"], token_logprobs=[-0.5, np.log(0.25)], top_logprobs=tops)

    model = evaluate(saved(0.01), saved(0.125))["models"]["q"]
    assert (model["kl_at_least"], model["kl_positions"]) == (0, 2)
    # The second list is short, so all that it leaves out may be one token that it overwrote.
    first = np.exp([-0.5, -2, -3, -3, -3, -3, -3])
    masses = [*first, 1 - first.sum(), 0.25, 0.125, 0.625]
    assert_close(model["entropy_at_least"], -np.dot(masses, np.log(masses)) / 2)


def test_kl_stops_after_the_texts_part_and_stays_finite():
    p = chat_of([position(token, np.log(0.4), a=0.4, b=0.4) for token in "aaa"])
    q = chat_of([position(token, np.log(0.5), a=0.5, b=0.5) for token in "aba"])
    report = evaluate(p, q)
    assert (report["models"]["q"]["kl_positions"], report["comparisons"]) == (2, [])
    assert_close(report["models"]["q"]["kl_at_least"], 0.8 * np.log(0.8) + 0.2 * np.log(0.2 / 1e-6))
    assert_close(report["models"]["q"]["bits_per_byte"], 1)
    other_prompt = evaluate(p | {"prompt_token_ids": [1, 2]}, p | {"prompt_token_ids": [1, 3]})
    assert (other_prompt["models"]["q"]["kl_positions"], other_prompt["comparisons"]) == (0, [])


def test_a_batchs_lines_pair_by_their_custom_id():
    random = np.random.default_rng(2)
    pairs = {name: texts(random) for name in "abc"}
    p, q = ([batch_line(n, chat(x[side], 3)) for n, x in pairs.items()] for side in (0, 1))
    assert_same_report(evaluate(p, q[::-1]), evaluate(p, q), but=["index"])
    assert evaluate(p, q[1:])["models"]["q"]["kl_positions"] == 12
    worst = max(pairs, key=lambda name: pairs[name][0].losses().max())
    assert evaluate(p)["models"]["p"]["worst"][0]["id"] == worst


@pytest.mark.parametrize("layout", [chat, censored_chat])
def test_shards_give_the_whole_report(layout):
    random = np.random.default_rng(3)
    p, q = zip(*([layout(text, 5) for text in texts(random)] for _ in range(5)), strict=True)
    parts = [slice(0), slice(1), slice(1, 5)]
    states = [evaluate(list(p[part]), list(q[part]), partial=True) for part in parts]
    whole = evaluate(list(p), list(q))
    assert bool(whole["comparisons"]) == (layout is chat)
    assert_same_report(merge(*states), whole, but=["histogram"])


def test_every_way_in_gives_the_same_report(client, tmp_path):
    random = np.random.default_rng(4)
    answers = [chat(texts(random)[0], 3) for _ in range(70)]
    expected = lossd.evaluations.completions(models={"default": answers}, unit="bits")
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, answers))
    bodies = [("jsonl", lines), ("json", json.dumps(answers, indent=1))]
    bodies.append(("json", json.dumps({"models": {"default": answers}})))
    for suffix, body in bodies:
        headers = {"Content-Type": f"application/{suffix}"}
        response = client.post(f"{PATH}?unit=bits", content=body, headers=headers)
        assert_same_report(answer(response), expected)
        (path := tmp_path / f"saved.{suffix}").write_text(body)
        assert_same_report(
            lossd.evaluations.completions(path, unit="bits"), expected, ["histogram"]
        )
    assert_same_report(lossd.evaluations.completions(answers, unit="bits"), expected, ["histogram"])
    assert_same_report(
        answer(client.post(PATH, json=answers[0])), lossd.evaluations.completions(answers[0])
    )


def test_what_only_pythons_json_writes_is_read(client):
    content = [{"token": "\ud83d", "logprob": -np.inf}, {"token": "a", "logprob": 1e-7}]
    report = answer(client.post(PATH, content=json.dumps(chat_of(content))))
    worst = report["models"]["default"]["worst"]
    assert [(each["label"], each["loss"]) for each in worst] == [("\\ud83d", np.inf), ("a", 0)]


@pytest.mark.parametrize(
    ("body", "cause"),
    [("{}\n{}\n{,}", "line 3"), ("[" * 10**5, "nesting"), (b'"\xff"', "UTF-8"), ("", "line 1")],
    ids=["line", "depth", "bytes", "empty"],
)
def test_text_that_is_not_json_is_refused(client, body, cause):
    assert cause in refusal(client.post(PATH, content=body), 400)["detail"]


def test_empty_lists_count_towards_the_limit():
    fields, limits = EvaluateCompletions.json_fields(), Limits(10**6, 500, 1)
    assert read_saved(json.dumps([0] * 100).encode(), Selection({}), fields, limits).values
    with pytest.raises(TooLargeError):
        read_saved(json.dumps([[]] * 100).encode(), Selection({}), fields, limits)


GOOD = chat_of([position("a", -1)])
REORDERED = {"1": {"logprob": -1, "rank": 1}, "7": {"logprob": -9, "rank": 80}}
OVER_ONE = [None, {"1": {"logprob": -0.1, "rank": 1}, "7": {"logprob": -0.2, "rank": 2}}]


def legacy_of(**logprobs):
    return {"choices": [{"logprobs": logprobs}]}


@pytest.mark.parametrize(
    ("models", "pointer", "cause"),
    [
        ([[GOOD, 3]], "p/1", "should be a saved completion"),
        ([{"output": []}], "p/choices", "is required"),
        ([{"choices": [{"logprobs": None}]}], "p/choices/0", "ask the server"),
        ([GOOD | {"object": "chat.completion.chunk"}], "p", "streamed"),
        ([[{"custom_id": "a", "error": {"message": "expired"}}]], "p/0", "failed ('expired')"),
        ([batch_line("a", {"error": {"message": "busy"}})], "p", "failed ('busy')"),
        ([chat_of([position("a", 3)])], "p/choices/0/logprobs/content/0/logprob", "logits"),
        ([chat_of([position("a", np.nan)])], "p/choices/0/logprobs/content/0/logprob", "NaN"),
        (
            [chat_of([position("a", -1) | {"bytes": [-1]}])],
            "p/choices/0/logprobs/content/0/bytes/0",
            "0",
        ),
        (
            [chat_of([position("a", -1) | {"bytes": [256]}])],
            "p/choices/0/logprobs/content/0/bytes/0",
            "255",
        ),
        ([chat_of([position("a", -0.1, b=0.9)])], "p/choices/0", "sum to"),
        ([GOOD | {"prompt_logprobs": OVER_ONE}], "p", "sum to"),
        ([{"choices": [{"prompt_logprobs": OVER_ONE}]}], "p/choices/0", "sum to"),
        ([legacy_of(tokens=["a"], token_logprobs=[])], "p/choices/0/logprobs", "unequal"),
        (
            [legacy_of(tokens=["a", "b"], token_logprobs=[-1, None])],
            "p/choices/0/logprobs/token_logprobs/1",
            "null",
        ),
        (
            [GOOD | {"prompt_logprobs": [None, REORDERED]}],
            "p/prompt_logprobs/1",
            "return_token_ids",
        ),
        ([GOOD | {"prompt_logprobs": [None, None]}], "p/prompt_logprobs/1", "empty"),
        (
            [GOOD | {"prompt_logprobs": [None], "prompt_token_ids": []}],
            "p/prompt_token_ids",
            "long",
        ),
        ([GOOD, chat_of([])], "q", "no token"),
        ([GOOD, [GOOD, GOOD]], "q", "pair in order"),
        ([batch_line("a", GOOD), [batch_line("a", GOOD)] * 2], "q", "repeats"),
    ],
)
def test_a_refusal_points_at_the_cause(models, pointer, cause):
    with pytest.raises(lossd.Error) as refused:
        evaluate(*models)
    assert refused.value.errors[0]["pointer"] == f"/models/{pointer}"
    assert cause in refused.value.errors[0]["detail"]


def test_a_fault_deep_in_a_file_names_its_line(tmp_path):
    (path := tmp_path / "saved.jsonl").write_text(f"{json.dumps(GOOD)}\n\n" * 70 + "{}\n")
    with pytest.raises(lossd.Error, match="line 141"):
        lossd.evaluations.completions(path)


def test_a_chats_prompt_is_scored_once_for_all_its_choices():
    text = texts(np.random.default_rng(5))[0]
    saved = chat_with_prompt_logprobs(text, 3)
    report = evaluate(saved | {"choices": saved["choices"] * 2})
    assert_close(report["models"]["p"]["cost"], np.mean([*text.losses(), *text.losses()[2:]]))
