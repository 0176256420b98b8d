"""Logistic regression by Newton's method.

Convergence is judged by how far a step moves the logits, never by the gradient. On separable
classes the gradient fades to 0 while the coefficients grow without end, but every Newton step
still moves some logit by at least 1. So a small move proves that the optimum exists.
"""

import math
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise, highest
from lossd.kernel.estimates.curvature import Curvature, record_blocks
from lossd.kernel.estimates.design import Design
from lossd.kernel.estimates.fit import Fit, NoFitError, Obstacle
from lossd.kernel.estimates.weights import UNWEIGHTED, Weights
from lossd.kernel.losses.binary import cross_entropy_from_logits

MAX_STEPS = 100
_MAX_HALVINGS = 200
"""Over the whole fit."""

# The last step is still taken, so the fit errs by the square of this, and its Hessian by this.
_CONVERGED_MOVE = 1e-9
# Below this each move should be about the square of the last, so one that is not is rounding.
_STALLED_MOVE = 1e-5
# A record's curvature changes at most e-fold over such a move, too little to make the cost rise.
_SAFE_MOVE = 1.0
_COST_ROUNDING = 1e-13
_MAX_STRETCHES = 3
_LEAST_STRETCH = 0.02
# A step that works against no label by more than this share of its length looks like separation.
_SEPARATING_SLACK = 1e-8
# A far outlier looks the same, but only until its pull has faded, by a factor of e a step.
_SEPARATING_PATIENCE = 50
# Once the Hessian has flattened this much, the gradient's rounding could pass for an optimum.
_MAX_FLATTENING = 1e6
# A prime, so that records which take turns, as classes or sites may, are not thinned to one kind.
_THINNING = 17
_LEAST_THINNED_RECORDS, _THINNED_RECORDS_PER_PARAMETER = 1_000, 50

_loss = partial(cross_entropy_from_logits, wanted=("gradients", "hessians"))


class _Point(NamedTuple):
    parameters: Floats
    logits: Floats
    total_loss: float
    cost: float
    """The loss and the penalty."""
    slopes: Floats
    curvatures: Floats


class _Optimum(NamedTuple):
    parameters: Floats
    total_loss: float
    slopes: Floats


@np.errstate(all="ignore")
def fit_logistic(
    features: Array,
    labels: Array,
    weights: Weights = UNWEIGHTED,
    prior_std: float | None = None,
    fit_intercept: bool = True,
) -> Fit:
    """Labels are in [0, 1]. Unequal relative weights give the sandwich's standard errors."""
    design = Design(features, labels, weights, prior_std, fit_intercept)
    optimum, curvature = _Newton(design, may_diverge=prior_std is None).minimise()
    root = curvature.inverse_root
    if design.relative_weights is not None:
        squared_slopes = design.weights * design.relative_weights * optimum.slopes**2
        root = curvature.sandwich_root(design.variables, squared_slopes, design.ridge)
    return Fit(
        design.original_parameters(optimum.parameters),
        design.standard_errors(root),
        0.0 - design.original_total(optimum.total_loss),
    )


def _longest_relative_move(moves: Floats, logits: Floats) -> float:
    longest = [
        highest(np.abs(moves[block]) / np.maximum(np.abs(logits[block]), 1.0))
        for block in record_blocks(4, len(moves))
    ]
    return highest(np.array(longest))


class _Newton:
    def __init__(self, design: Design, may_diverge: bool) -> None:
        self._design, self._may_diverge = design, may_diverge
        self._has_yes, self._has_no = design.labels > 0, design.labels < 1
        # The signs that make a wrong score positive. A hard label has one, and a soft label both.
        signs = 2 * self._has_no.view(np.int8) - 1, 1 - 2 * self._has_yes.view(np.int8)
        self._wrong_signs = signs if (self._has_yes & self._has_no).any() else signs[:1]
        self._halvings_left = _MAX_HALVINGS
        self._obstacle = Obstacle.NOT_CONVERGED

    def minimise(self) -> tuple[_Optimum, Curvature]:
        design, point = self._design, self._start()
        curvature = self._curvature(point)
        design.check_independent(curvature)
        flattest, last_move = _MAX_FLATTENING * curvature.condition, math.inf
        for steps in range(MAX_STEPS):
            step = curvature.newton_step(design.gradient(point.parameters, point.slopes))
            moves = step @ design.variables
            move = _longest_relative_move(moves, point.logits)
            if move < _CONVERGED_MOVE or last_move / 2 < move < _STALLED_MOVE:
                if curvature.condition > flattest:
                    break
                return self._settled(point, step, moves), curvature
            point, last_move = self._descend(point, step, moves), move
            if self._may_diverge:
                self._watch_for_separation(point.logits, moves, steps)
            curvature = self._curvature(point)
            if curvature.first_dependent() is not None:
                break
        raise NoFitError(self._obstacle)

    def _start(self) -> _Point:
        """The fit to a few of the records, which spares most of the steps over all of them.

        It must beat the null fit, as a record that it never saw may be far out.
        """
        design, null = self._design, self._null_parameters()
        enough = max(_LEAST_THINNED_RECORDS, _THINNED_RECORDS_PER_PARAMETER * len(null))
        if len(design.labels) >= _THINNING * enough:
            total = design.weights.sum(keepdims=True)
            null_cost = total @ _loss(design.weights @ design.labels / total, null[:1]).losses
            with suppress(NoFitError):
                rough = _Newton(design.thinned(_THINNING), self._may_diverge).minimise()[0]
                # Classes that overlap in a few records overlap in them all.
                self._may_diverge = False
                point = self._point(rough.parameters, rough.parameters @ design.variables)
                if point.cost < null_cost:
                    return point
        return self._point(null, np.full_like(design.labels, null[0]))

    def _null_parameters(self) -> Floats:
        """The best fit whose coefficients are all 0."""
        labels, weights = self._design.labels, self._design.weights
        parameters = np.zeros(len(self._design.variables))
        if self._design.has_intercept:
            if not (self._has_yes.any() and self._has_no.any()):
                raise NoFitError(Obstacle.ONE_CLASS)
            parameters[0] = np.log(weights @ labels) - np.log(weights @ (1.0 - labels))
            if not math.isfinite(parameters[0]):
                raise NoFitError(Obstacle.OUT_OF_RANGE)
        return parameters

    def _point(self, parameters: Floats, logits: Floats) -> _Point:
        design = self._design
        losses, slopes, curvatures, *_ = blockwise(_loss, design.labels, logits)
        curvatures *= design.weights
        total_loss = float(np.multiply(losses, design.weights, out=losses).sum())
        penalty = 0.5 * float(np.square(design.ridge * parameters).sum())
        return _Point(parameters, logits, total_loss, total_loss + penalty, slopes, curvatures)

    def _settled(self, point: _Point, step: Floats, moves: Floats) -> _Optimum:
        """Take the last step. It is so short that Taylor's series gives the loss after it."""
        mean_slopes = self._design.weights * point.slopes + 0.5 * point.curvatures * moves
        total_loss = point.total_loss + float(mean_slopes @ moves)
        return _Optimum(point.parameters + step, total_loss, point.slopes)

    def _curvature(self, point: _Point) -> Curvature:
        design = self._design
        return Curvature.of(design.variables, point.curvatures, design.ridge, digits=10)

    def _descend(self, point: _Point, step: Floats, moves: Floats) -> _Point:
        """Take the step, halved until the cost does not rise."""
        share, longest = 1.0, highest(np.abs(moves))
        while self._halvings_left and math.isfinite(longest):
            trial = self._point(point.parameters + share * step, point.logits + share * moves)
            if share * longest <= _SAFE_MOVE:
                return trial
            if trial.cost <= point.cost * (1 + _COST_ROUNDING):
                return self._stretch(trial, step, moves) if share == 1 else trial
            share /= 2
            self._halvings_left -= 1
        raise NoFitError(self._obstacle)

    def _stretch(self, point: _Point, step: Floats, moves: Floats) -> _Point:
        """A long step tends to fall short. Going on along its line needs no new Hessian."""
        design = self._design
        pulls = design.ridge**2 * step
        for _ in range(_MAX_STRETCHES):
            slope = (design.weights * point.slopes) @ moves + pulls @ point.parameters
            share = -slope / ((point.curvatures * moves) @ moves + pulls @ step)
            if not _LEAST_STRETCH < share < math.inf:
                break
            trial = self._point(point.parameters + share * step, point.logits + share * moves)
            if not trial.cost < point.cost:
                break
            point = trial
        return point

    def _watch_for_separation(self, logits: Floats, moves: Floats, steps: int) -> None:
        """Stop if the fit separates the classes, and note a step that does so but for ties."""
        if self._worst_against_labels(logits) < 0:
            raise NoFitError(Obstacle.SEPARABLE)
        if self._worst_against_labels(moves) < _SEPARATING_SLACK * np.abs(moves).max():
            self._obstacle = Obstacle.SEPARABLE
            if steps >= _SEPARATING_PATIENCE:
                raise NoFitError(Obstacle.SEPARABLE)

    def _worst_against_labels(self, scores: Floats) -> float:
        """The furthest that a score is on the wrong side of 0. A soft label has no right side."""
        return max(highest(scores * signs) for signs in self._wrong_signs)
