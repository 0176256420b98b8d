# Written by `make stubs`.
# ruff: noqa
# fmt: off
from collections.abc import Callable, Coroutine
from typing import Any

import lossd

def _awaited[**P, R](function: Callable[P, R]) -> staticmethod[P, Coroutine[Any, Any, R]]: ...

class Families:
    class losses:
        binary_cross_entropy = staticmethod(lossd.losses.binary_cross_entropy)
        categorical_cross_entropy = staticmethod(lossd.losses.categorical_cross_entropy)
        brier = staticmethod(lossd.losses.brier)
        focal = staticmethod(lossd.losses.focal)
        hinge = staticmethod(lossd.losses.hinge)
        squared_error = staticmethod(lossd.losses.squared_error)
        absolute_error = staticmethod(lossd.losses.absolute_error)
        huber = staticmethod(lossd.losses.huber)
        log_cosh = staticmethod(lossd.losses.log_cosh)
        pinball = staticmethod(lossd.losses.pinball)
        gaussian_nll = staticmethod(lossd.losses.gaussian_nll)
        gaussian_crps = staticmethod(lossd.losses.gaussian_crps)
        poisson_nll = staticmethod(lossd.losses.poisson_nll)
        tweedie_deviance = staticmethod(lossd.losses.tweedie_deviance)
    class information:
        surprise = staticmethod(lossd.information.surprise)
        entropy = staticmethod(lossd.information.entropy)
        cross_entropy = staticmethod(lossd.information.cross_entropy)
        kl_divergence = staticmethod(lossd.information.kl_divergence)
        js_divergence = staticmethod(lossd.information.js_divergence)
        drift = staticmethod(lossd.information.drift)
    class estimates:
        bernoulli = staticmethod(lossd.estimates.bernoulli)
        categorical = staticmethod(lossd.estimates.categorical)
        gaussian = staticmethod(lossd.estimates.gaussian)
        logistic_regression = staticmethod(lossd.estimates.logistic_regression)
        linear_regression = staticmethod(lossd.estimates.linear_regression)
        calibration = staticmethod(lossd.estimates.calibration)
    class evaluations:
        binary = staticmethod(lossd.evaluations.binary)
        categorical = staticmethod(lossd.evaluations.categorical)
        regression = staticmethod(lossd.evaluations.regression)
        tokens = staticmethod(lossd.evaluations.tokens)
        documents = staticmethod(lossd.evaluations.documents)
        completions = staticmethod(lossd.evaluations.completions)
        merge = staticmethod(lossd.evaluations.merge)
    class files:
        describe = staticmethod(lossd.files.describe)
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
