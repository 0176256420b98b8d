"""The request that tells a sample's drift from chance."""

from typing import Annotated, Any, ClassVar, NotRequired, TypedDict

import numpy as np
from pydantic import Field

from lossd.errors import InvalidError, quote
from lossd.inputs.arrays import WHOLE, Labels, Name, NameColumn, Number
from lossd.inputs.names import factorize, folded, name_of, names_in
from lossd.inputs.origin import ColumnsUsed
from lossd.inputs.records import per_record
from lossd.inputs.roles import Kind, Role
from lossd.kernel import information
from lossd.kernel.blocks import Array
from lossd.kernel.drift.homogeneity import p_value, quantile_p_value
from lossd.kernel.drift.stability import expected_psi, expected_quantile_psi
from lossd.kernel.evaluation.significance import holm
from lossd.kernel.reduction import Unit, to_unit
from lossd.operations.information.bins import MISSING, count_by_bin, find_bins
from lossd.operations.operation import Operation, described

MAX_SAMPLES = 1_000


@described
class SampleDrift(TypedDict):
    count: int
    """The sample's records, those with no value included."""
    psi: Number
    """The population stability index, Σ (p − q)·log(p/q), for the sample p and the reference q."""
    expected_psi: Number
    """The mean `psi` of samples of these sizes where there is no drift."""
    kl: Number
    """KL(sample‖reference)."""
    js: Number
    """The Jensen-Shannon divergence."""
    p_value: float
    """The chance of counts this unlike the reference's, were there no drift."""
    adjusted_p_value: float
    """Holm's, over the samples. Under 0.05, it shows drift at that level."""
    counts: list[int]
    """The sample's records in each of the `bins`."""


@described
class DriftAnswer(ColumnsUsed):
    count: int
    """The records of every sample, the reference included."""
    reference: str
    """The sample that the others are compared with."""
    unit: Unit
    """The unit of `psi`, `expected_psi`, `kl` and `js`."""
    bins: list[str]
    """The name of each bin: a range or a category, and last `(missing)` if any value is."""
    edges: NotRequired[list[float]]
    """For numbers: the upper end of each range but the last, which the range includes."""
    reference_counts: list[int]
    """The reference's records in each bin."""
    samples: dict[str, SampleDrift]
    """Every sample but the reference, in order of first appearance."""


class Drift(Operation):
    """How far each sample's values lie from a reference's, and whether chance explains it.

    **PSI = Σ (p − q)·log(p/q)** over the bins, which is KL(p‖q) + KL(q‖p). Small samples of one
    distribution often pass the customary 0.1, so read it beside `expected_psi` and the p-value.
    """

    path = "/v1/information/drift"
    summary = "Drift"
    example: ClassVar[dict[str, Any]] = {
        "values": ["web", "web", "app", "web", "app", "app", "kiosk", None],
        "groups": ["may", "may", "may", "may", "june", "june", "june", "june"],
    }

    values: Labels
    """Numbers, such as a feature or a model's scores, or names. Some may be missing."""
    groups: NameColumn
    """The sample that each value belongs to, such as its week."""
    reference: Annotated[Name, Role(Kind.TEXT)] | None = None
    """The sample to compare the others with. The default is the first."""
    bins: Annotated[int, Field(ge=2, le=1_000), WHOLE] = 10
    """How many bins numbers get, at the reference's quantiles. Ties can leave fewer."""
    categorical: bool = False
    """`true` makes each distinct value a bin even if it is a number, as a postal code is."""
    pseudocount: float = Field(0.5, ge=0, le=1e100)
    """Added to each count for the divergences, so an empty bin leaves them finite."""
    unit: Unit = "nats"
    """The unit of every logarithm."""

    def estimated_seconds(self) -> float:
        """The samples are not counted yet, so it allows for a new one every ten records."""
        return 0.01 * min(self.values.size / 10, MAX_SAMPLES) + 1e-9 * self.values.size * self.bins

    def run(self) -> DriftAnswer:
        codes, names = self._samples()
        reference = self._reference(names)
        bins = find_bins(self.values, codes == reference, self.bins, self.categorical)
        table = count_by_bin(codes, len(names), bins)
        others = [at for at in range(len(names)) if at != reference]
        are_ranges = bins.edges is not None
        samples = {names[x]: self._compare(table[x], table[reference], are_ranges) for x in others}
        adjusted = holm(np.array([sample["p_value"] for sample in samples.values()]))
        for sample, adjusted_p_value in zip(samples.values(), adjusted.tolist(), strict=True):
            sample["adjusted_p_value"] = adjusted_p_value
        answer: DriftAnswer = {
            "count": codes.size,
            "reference": names[reference],
            "unit": self.unit,
            "bins": [*bins.names, MISSING][: table.shape[1]],
            "reference_counts": table[reference].tolist(),
            "samples": samples,
        }
        if bins.edges is not None:
            answer["edges"] = bins.edges.tolist()
        return answer

    def _samples(self) -> tuple[Array, list[str]]:
        """Each value's sample, flat, and the samples' names."""
        codes, distinct = factorize(self.groups)
        if distinct.size > MAX_SAMPLES:
            detail = f"name {distinct.size:,} samples, and the limit is {MAX_SAMPLES:,}"
            raise InvalidError(f"{detail}; group by a coarser column, such as the week", "groups")
        names = names_in(distinct)
        if len(names) == 1:
            detail = f"are all {quote(names[0])}; drift needs a reference and another sample"
            raise InvalidError(detail, "groups")
        return per_record(codes.reshape(self.groups.shape), "groups", self.values.shape), names

    def _reference(self, names: list[str]) -> int:
        wanted = names[0] if self.reference is None else name_of(self.reference)
        if wanted in names:
            return names.index(wanted)
        alike = [at for at, name in enumerate(names) if folded(name) == folded(wanted)]
        if len(alike) != 1:
            first = ", ".join(map(quote, names[:8]))
            detail = f"{quote(wanted)} is not one of the `groups`, which start with {first}"
            raise InvalidError(detail, "reference")
        return alike[0]

    def _compare(self, counts: Array, reference_counts: Array, are_ranges: bool) -> SampleDrift:
        test = quantile_p_value if are_ranges else p_value
        expected = expected_quantile_psi if are_ranges else expected_psi
        # A bin that only some third sample fills must not change the figures of these two.
        is_used = (counts + reference_counts) > 0
        pair = np.stack([counts[is_used], reference_counts[is_used]])
        sides = [
            information.Rows(rows, pseudocount=self.pseudocount) for rows in (pair, pair[::-1])
        ]
        measures = information.kl_divergence, information.js_divergence
        kl, js = information.several_measures(measures, *sides)
        figures = np.array([kl.sum(), expected(pair[0], pair[1], self.pseudocount), kl[0], js[0]])
        psi, by_chance, kl_value, js_value = to_unit(figures, self.unit).tolist()
        chance = test(pair[0], pair[1])
        return {
            "count": int(counts.sum()),
            "psi": psi,
            "expected_psi": by_chance,
            "kl": kl_value,
            "js": js_value,
            "p_value": chance,
            "adjusted_p_value": chance,
            "counts": counts.tolist(),
        }
