"""Cross-entropy over K classes. Labels are class indices, or rows of probabilities."""

import numpy as np

from lossd.kernel.blocks import Array, Floats, blockwise, highest
from lossd.kernel.distribution import Distribution, divided, nonnegative_product, row_totals
from lossd.kernel.elementary import log1p
from lossd.kernel.losses.terms import CrossEntropy, Loss, Terms, Wanted, floor_for

# A gap between logits is rounded, by more the wider it is. Up to these odds, 14 digits are left.
_LONG_ODDS = 1e27


def label_weights(labels: Array, class_weights: Floats) -> Floats:
    """Σ cₖ·yₖ for each record."""
    if labels.ndim == 1:
        return class_weights[labels.astype(np.intp)]
    weights: Floats = blockwise(lambda rows: [divided(rows) @ class_weights], labels)[0]
    return weights


class _Targets:
    """What multiplies each −log pₖ.

    A class index without smoothing touches one class a row, so `values` is then one column and
    `classes` says where it belongs. Otherwise `values` is dense and `classes` is None.
    """

    def __init__(
        self, labels: Floats, scores: Floats, smoothing: float, class_weights: Floats | None
    ) -> None:
        self._like = scores
        self.classes: Array | None = None
        if labels.ndim == 1:
            self.classes = labels.astype(np.intp)
            self.values = np.ones((len(labels), 1))
        else:
            self.values = divided(labels)
        if smoothing:
            self.values = self.spread(self.values) * (1 - smoothing) + smoothing / scores.shape[1]
            self.classes = None
        if class_weights is not None:
            self.values *= (
                class_weights if self.classes is None else class_weights[self.classes, None]
            )

    def spread(self, values: Floats, rest: Floats | None = None) -> Floats:
        """Put values at the targets' classes. Other classes keep `rest`, or are 0."""
        if self.classes is None:
            return values
        dense = np.zeros_like(self._like) if rest is None else rest
        dense[np.arange(len(dense)), self.classes] = values[:, 0]
        return dense


def at_temperature(loss: Loss, temperature: float) -> Loss:
    """The loss of logits over T, with derivatives with respect to the logits themselves."""

    def tempered(labels: Floats, logits: Floats, wanted: Wanted) -> Terms:
        # The top goes first, so that dividing neither rounds the gaps away nor overflows.
        gaps = np.fmin(logits - logits.max(axis=1, keepdims=True), 0.0)
        terms = loss(labels, gaps / temperature, wanted)
        # A second derivative scales by 1/T², so the Hessians are divided twice.
        for derivatives in (terms.gradients, terms.hessians, terms.hessians):
            if derivatives is not None:
                derivatives /= temperature
        return terms

    return tempered


def _class_indices_from_logits(labels: Floats, logits: Floats, wanted: Wanted) -> Terms | None:
    """The usual block, as log(1 + odds against the label). None if some odds are very long."""
    at_labels = np.arange(len(labels)), labels.astype(np.intp)
    odds = logits - logits[at_labels][:, None]
    np.exp(odds, odds)
    odds[at_labels] = 0.0
    against = row_totals(odds)
    if not highest(against) < _LONG_ODDS:
        return None
    terms = Terms(log1p(against[:, 0]))
    if "gradients" in wanted:
        odds[at_labels] = 0.0 - against[:, 0]
        odds *= 1.0 / (1.0 + against)
        terms = Terms(terms.losses, odds)
    if "hessians" in wanted or "probabilities" in wanted:
        model = Distribution.from_logits(logits)
        p = model.probabilities()
        return terms._replace(
            hessians=p * model.complements() if "hessians" in wanted else None,
            probabilities=p if "probabilities" in wanted else None,
        )
    return terms


def cross_entropy_from_logits(
    labels: Floats,
    logits: Floats,
    wanted: Wanted,
    smoothing: float = 0.0,
    class_weights: Floats | None = None,
) -> Terms:
    """−Σ yₖ·log softmax(z)ₖ."""
    is_plain = labels.ndim == 1 and not smoothing and class_weights is None
    if is_plain and (terms := _class_indices_from_logits(labels, logits, wanted)):
        return terms
    targets = _Targets(labels, logits, smoothing, class_weights)
    y, classes = targets.values, targets.classes
    model = Distribution.from_logits(logits)
    losses = nonnegative_product(y, model.surprises(classes)).sum(axis=1)
    if not ("gradients" in wanted or "hessians" in wanted or "probabilities" in wanted):
        return Terms(losses)
    p = model.probabilities()
    weight = y.sum(axis=1, keepdims=True)
    gradients = hessians = None
    if "gradients" in wanted:
        # weight·p − y, arranged so that a confident right answer does not cancel.
        at_targets = (weight - y) * model.pick(p, classes) - y * model.complements(classes)
        gradients = at_targets if classes is None else targets.spread(at_targets, weight * p)
    if "hessians" in wanted:
        hessians = weight * p * model.complements()
    return Terms(losses, gradients, hessians, p if "probabilities" in wanted else None)


def cross_entropy_from_probabilities(
    labels: Floats,
    probabilities: Floats,
    wanted: Wanted,
    epsilon: float,
    smoothing: float = 0.0,
    class_weights: Floats | None = None,
) -> Terms:
    """−Σ yₖ·log pₖ, with each row divided by its sum and then raised to epsilon."""
    epsilon = floor_for(wanted, epsilon)
    targets = _Targets(labels, probabilities, smoothing, class_weights)
    y, classes = targets.values, targets.classes
    model = Distribution.from_masses(probabilities)
    losses = nonnegative_product(y, np.minimum(model.surprises(classes), -np.log(epsilon))).sum(
        axis=1
    )
    p = np.abs(model.probabilities(classes))  # abs, because 1/-0.0 is −∞
    clipped = np.logical_or.reduce((p < epsilon) & (y > 0), axis=1)
    gradients = hessians = None
    if "gradients" in wanted or "hessians" in wanted:
        p = np.maximum(p, epsilon)
        slopes = np.fmax(y / p, 0.0)
        if "gradients" in wanted:
            gradients = targets.spread(0.0 - slopes)
        if "hessians" in wanted:
            hessians = targets.spread(np.fmax(slopes / p, 0.0))
    echoed = model.probabilities() if "probabilities" in wanted else None
    return Terms(losses, gradients, hessians, echoed, clipped)


cross_entropy = CrossEntropy(cross_entropy_from_logits, cross_entropy_from_probabilities)
