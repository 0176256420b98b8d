# Written by `make stubs`.
# ruff: noqa
# fmt: off
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

import lossd

_P = ParamSpec("_P")
_R = TypeVar("_R")

def _awaited(function: Callable[_P, _R]) -> staticmethod[_P, Coroutine[Any, Any, _R]]: ...

class Families:
    from lossd import losses as losses
    from lossd import information as information
    from lossd import estimates as estimates
    from lossd import evaluations as evaluations
    from lossd import files as files

class AsyncFamilies:
    class losses:
        binary_cross_entropy = _awaited(lossd.losses.binary_cross_entropy)
        categorical_cross_entropy = _awaited(lossd.losses.categorical_cross_entropy)
        brier = _awaited(lossd.losses.brier)
        focal = _awaited(lossd.losses.focal)
        hinge = _awaited(lossd.losses.hinge)
        squared_error = _awaited(lossd.losses.squared_error)
        absolute_error = _awaited(lossd.losses.absolute_error)
        huber = _awaited(lossd.losses.huber)
        log_cosh = _awaited(lossd.losses.log_cosh)
        pinball = _awaited(lossd.losses.pinball)
        gaussian_nll = _awaited(lossd.losses.gaussian_nll)
        gaussian_crps = _awaited(lossd.losses.gaussian_crps)
        poisson_nll = _awaited(lossd.losses.poisson_nll)
        tweedie_deviance = _awaited(lossd.losses.tweedie_deviance)
    class information:
        surprise = _awaited(lossd.information.surprise)
        entropy = _awaited(lossd.information.entropy)
        cross_entropy = _awaited(lossd.information.cross_entropy)
        kl_divergence = _awaited(lossd.information.kl_divergence)
        js_divergence = _awaited(lossd.information.js_divergence)
        drift = _awaited(lossd.information.drift)
    class estimates:
        bernoulli = _awaited(lossd.estimates.bernoulli)
        categorical = _awaited(lossd.estimates.categorical)
        gaussian = _awaited(lossd.estimates.gaussian)
        logistic_regression = _awaited(lossd.estimates.logistic_regression)
        linear_regression = _awaited(lossd.estimates.linear_regression)
        calibration = _awaited(lossd.estimates.calibration)
    class evaluations:
        binary = _awaited(lossd.evaluations.binary)
        categorical = _awaited(lossd.evaluations.categorical)
        regression = _awaited(lossd.evaluations.regression)
        tokens = _awaited(lossd.evaluations.tokens)
        documents = _awaited(lossd.evaluations.documents)
        completions = _awaited(lossd.evaluations.completions)
        merge = _awaited(lossd.evaluations.merge)
    class files:
        describe = _awaited(lossd.files.describe)
