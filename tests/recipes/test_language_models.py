"""The language-model recipes of docs/recipes.md, run as written and held to PyTorch."""

import weakref

import numpy as np
import pytest
import torch
from torch.nn import functional

import lossd
from tests.recipes.pages import blocks, run
from tests.support import assert_close

RTOL = 1e-12

# Python 3.15 raises this as transformers imports the compiled module of `kernels`.
pytestmark = pytest.mark.filterwarnings(
    r"ignore:type builtins\.\w+ has multiple Py_tp_repr:DeprecationWarning"
)


@pytest.fixture(scope="module")
def language():
    perplexity, quantisation, windows, _ = blocks("recipes.md")
    return run(perplexity, quantisation, windows)


@torch.no_grad()
def log_probabilities(model, ids):
    """What the model makes of one unpadded text: a row for each token but the first."""
    return model(torch.tensor([ids])).logits[0, :-1].double().log_softmax(-1)


@pytest.mark.parametrize("side", ["left", "right"])
def test_perplexity_is_that_of_the_unpadded_texts(language, monkeypatch, side):
    monkeypatch.setattr(language.tokenizer, "padding_side", side)
    documents = language.tokenizer(language.texts).input_ids
    assert len(documents[0]) > len(documents[1])
    rows = torch.cat([log_probabilities(language.model, ids) for ids in documents])
    tokens = torch.tensor([token for ids in documents for token in ids[1:]])
    batches = language.batches(language.texts, fp32=language.model)
    report = lossd.evaluations.tokens(batches, logits="fp32", shift=True)
    expected = functional.nll_loss(rows, tokens).exp().item()
    # Padding changes the order of the model's own float32 sums.
    assert_close(report["models"]["fp32"]["perplexity"], expected, 1e-4)
    assert_close(language.report["models"]["fp32"]["perplexity"], expected, 1e-4)
    assert report["clusters"] == len(documents)


def test_the_damage_is_pytorchs_over_the_real_tokens(language):
    models = {"p": language.model, "q": language.quantised}
    batches = list(language.batches(language.texts, **models))
    log_p, log_q = (
        torch.cat([batch[name][:, :-1][batch["labels"][:, 1:] >= 0] for batch in batches])
        .double()
        .log_softmax(-1)
        for name in models
    )
    tokens = torch.cat([batch["labels"][batch["labels"] >= 0] for batch in batches])
    kl = functional.kl_div(log_q, log_p, log_target=True, reduction="batchmean").item()
    same_top = (log_p.argmax(-1) == log_q.argmax(-1)).double().mean().item()
    ratio = functional.nll_loss(log_q - log_p, tokens).exp().item()
    divergence = language.damage["models"]["int8"]["divergence"]
    assert kl > 0
    # PyTorch's terms cancel when the distributions are this close.
    assert_close(divergence["kl"]["mean"], kl, 1e-9)
    assert_close(divergence["same_top"]["mean"], same_top, RTOL)
    assert_close(language.damage["comparisons"][0]["perplexity_ratio"], ratio, RTOL)


def test_a_scored_batch_is_let_go(language):
    held, earlier = [], []

    def watched():
        for batch in language.batches(language.texts * 2, fp32=language.model):
            held.append(sum(logits() is not None for logits in earlier))
            # A tensor's memory outlives it while a NumPy view of it does.
            batch["fp32"] = batch["fp32"].numpy()
            earlier.append(weakref.ref(batch["fp32"]))
            yield batch

    lossd.evaluations.tokens(watched(), logits="fp32", shift=True)
    assert len(held) == 4
    assert max(held) <= 1


def test_a_sliding_window_scores_each_token_once_with_its_context(language):
    ids = language.tokenizer(" ".join(language.texts)).input_ids
    assert len(ids) > 32
    losses = []
    for at in range(1, len(ids)):
        context = ids[max(at // 8 - 1, 0) * 8 : at + 1]
        losses.append(-log_probabilities(language.model, context)[-1, ids[at]].item())
    assert language.book["total_weight"] == len(losses)
    assert_close(language.book["models"]["fp32"]["perplexity"], np.exp(np.mean(losses)), 1e-4)
    assert 16 <= language.book["clusters"] <= 32
