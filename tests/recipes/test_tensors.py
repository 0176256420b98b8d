"""PyTorch's tensors are arrays, as they come from a model."""

import numpy as np
import pytest
import torch

import lossd
from lossd.formats.source import Reading
from lossd.library.arrays import to_column


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_logits_that_require_a_gradient(dtype):
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(2, 6, 50, generator=generator).to(dtype).requires_grad_()
    labels = torch.randint(50, (2, 5), generator=generator)
    wide = logits[:, :-1].detach().double().requires_grad_()
    total = torch.nn.functional.cross_entropy(wide.flatten(0, 1), labels.flatten(), reduction="sum")
    total.backward()
    for scores in (logits[:, :-1], list(logits[:, :-1])):
        answer = lossd.losses.categorical_cross_entropy(labels=labels, logits=scores)
        assert answer["total"] == pytest.approx(total.item(), rel=1e-13)
        np.testing.assert_allclose(answer["gradients"], wide.grad, rtol=1e-12)
    assert logits.grad is None


def test_bfloat16_is_not_copied():
    logits = torch.ones(4, 3, dtype=torch.bfloat16)
    assert to_column(logits, Reading.NUMBERS).ctypes.data == logits.data_ptr()


def test_scalar_tensors_are_numbers():
    predictions = [torch.tensor(3.0, requires_grad=True), torch.tensor(0.0, dtype=torch.bfloat16)]
    answer = lossd.losses.huber(labels=[0, 0], predictions=predictions, delta=torch.tensor(2.0))
    assert answer["losses"].tolist() == [4, 0]


def test_a_tensor_on_another_device_is_refused():
    with pytest.raises(lossd.Error, match=r"\.cpu\(\)"):
        lossd.losses.huber(labels=[0], predictions=torch.zeros(1, device="meta"))
