"""What docs/recipes.md says of other libraries' conventions, held to those libraries."""

import re

import keras
import numpy as np
import pytest
import torch
from sklearn import metrics
from torch.nn import functional

from tests.recipes.pages import blocks, run
from tests.support import ROOT, assert_close

PAGE = (ROOT / "docs/recipes.md").read_text()
LIBRARIES = {"PyTorch": functional, "Keras": keras.losses, "scikit-learn": metrics}
RTOL = 1e-12

keras.config.set_x64_mode("explicit_x64")
keras.config.set_floatx("float64")


def table_rows():
    for table in re.findall(r"(?:^\|.*\n)+", PAGE, re.MULTILINE):
        header, _, *rows = (
            [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        library = header[1].split()[0]
        for convention, theirs, ours in rows:
            yield pytest.param(LIBRARIES[library], theirs, ours, id=f"{library}: {convention}")


def doubles(*values):
    return torch.tensor(values, dtype=torch.float64)


@pytest.fixture(scope="module")
def page():
    return run(blocks("recipes.md")[-1])


@pytest.fixture(scope="module")
def data():
    """Records that reach every clip, and both arms of Huber's loss."""
    random = np.random.default_rng(1)
    return {
        "n": 6,
        "w": doubles(0.5, 2, 0, 1, 3, 0.25),
        "y": doubles(1, 0, 1, 0, 1, 0),
        "z": doubles(2.2, -1.4, -3, 0.7, 0, 5),
        "p": doubles(0, 1, 0.3, 0, 1, 0.6),
        "k": torch.tensor([2, 0, 1, 1, 0, 1]),
        "names": ["pine", "ash", "elm", "elm", "ash", "elm"],
        "Y": torch.tensor(random.dirichlet([1, 1, 1], 6)),
        "Z": torch.tensor(random.normal(0, 3, (6, 3))),
        "P": torch.tensor(random.dirichlet([1, 1, 1], 6)),
        # As many classes as positions, so that the wrong axis would give a wrong number.
        "S": torch.tensor(random.normal(0, 3, (2, 3, 3))),
        "K": torch.tensor([[2, 0, 1], [1, 1, 0]]),
        "c": doubles(0.2, 1, 4),
        "t": doubles(0, 1, 2, 7, 3, 1),
        "x": doubles(0.4, -2, 2, 1.5, 2.2, 1.001),
        "v": doubles(1, 0.3, 2, 5, 0.8, 1e-8),
    }


@pytest.mark.parametrize(("library", "theirs", "ours"), list(table_rows()))
def test_both_sides_of_a_row_agree(page, data, library, theirs, ours):
    expected = eval(theirs, {**vars(library), "torch": torch, **data})
    assert_close(eval(ours, {**vars(page), **data}), np.asarray(expected), RTOL)


def test_clipping_from_above_costs_epsilon(page):
    one, both = doubles(1), np.float32([0, 1])
    assert page.bce(labels=one, probabilities=one, epsilon=1e-7)["cost"] == 0
    assert_close(keras.losses.BinaryCrossentropy()(one, one).item(), 1e-7, 1e-6)
    assert_close(metrics.log_loss(both, both.astype(float)), 2**-52, 1e-6)
    assert_close(metrics.log_loss(both, both), 2**-23, 1e-6)


def test_keras_epsilon_is_within_itself_of_keras(page, data):
    y, p = data["y"], data["p"]
    expected = keras.losses.binary_crossentropy(y[:, None], p[:, None]).numpy()
    assert_close(page.bce(labels=y, probabilities=p, epsilon=1e-7)["losses"], expected, 0, 1.01e-7)


def test_keras_in_float32_clips_one_class_sooner(page):
    y, p = torch.tensor([[1.0], [0.0]]), torch.tensor([[0.0], [1.0]])
    theirs = keras.losses.BinaryCrossentropy(reduction=None, dtype="float32")(y, p).numpy()
    assert_close(theirs, [16.12, 15.94], 0, 0.005)
    ours = page.bce(labels=y, probabilities=p, epsilon=1e-7)["losses"]
    assert_close(np.ravel(ours), [theirs[0], theirs[0]], 1e-7)


@pytest.mark.parametrize(
    ("loss", "epsilon", "slope"),
    [
        (lambda p, y: keras.losses.BinaryCrossentropy()(y, p), 1e-7, 0),
        (functional.binary_cross_entropy, np.exp(-100), -1e12),
    ],
)
def test_gradients_differ_at_the_clip(page, loss, epsilon, slope):
    y, p = doubles(1), doubles(0).requires_grad_()
    loss(p, y).backward()
    assert_close(p.grad.item(), slope, 1e-6)
    assert_close(page.bce(labels=y, probabilities=p, epsilon=epsilon)["gradients"], [-1 / epsilon])


def test_pytorchs_full_poisson_loss_is_low_by_stirlings_error(page):
    t, x = doubles(2, 5, 40), doubles(0.3, 2, 3.5)
    losses = doubles(*page.poisson(labels=t, log_rates=x)["losses"])
    assert_close(losses.numpy(), -torch.distributions.Poisson(x.exp()).log_prob(t).numpy(), RTOL)
    gap = losses - functional.poisson_nll_loss(x, t, full=True, reduction="none")
    assert ((1 / (12 * t + 1) < gap) & (gap < 1 / (12 * t))).all()


def test_scikit_learn_leaves_rows_undivided(page):
    labels, rows = [0, 1, 2], 0.98 * np.array([[0.5, 0.3, 0.2], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4]])
    with pytest.warns(UserWarning, match="sum to one"):
        theirs = metrics.log_loss(labels, rows)
    assert_close(page.ce(labels=labels, probabilities=rows)["cost"], theirs + np.log(0.98), RTOL)
