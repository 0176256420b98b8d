"""The request that joins the states of partial reports."""

from typing import Annotated, Any, ClassVar, NotRequired, cast

import numpy as np

from lossd.errors import InvalidError
from lossd.inputs.arrays import check_ids, checked_by, nested
from lossd.inputs.names import Column, Names, name_at
from lossd.inputs.roles import Kind, Role
from lossd.operations.evaluations.answers import Report
from lossd.operations.evaluations.base import Reporting
from lossd.operations.evaluations.tokens import EvaluateTokens
from lossd.operations.operation import described
from lossd.reports.states import check_figures, partial_report, read_state, refusing_damage
from lossd.reports.tally import Tally

_SECONDS_A_STATE, _SECONDS_A_BYTE = 2e-3, 2e-8


@described
class MergedReport(Report):
    models: NotRequired[dict[str, dict[str, Any]]]
    """Each model's figures, as the operation that made the states gives them."""


class _Example:
    """A state is too long to write out, so it is made when the example is first asked for."""

    def __get__(self, *_: object) -> dict[str, Any]:
        shard = {"models": {"m": {"log_probabilities": np.array([[-1.0, -2.0], [-3.0, -4.0]])}}}
        state = EvaluateTokens.model_validate({**shard, "worst": 0, "partial": True}).run()["state"]
        return {"states": [state, state]}


class MergeReports(Reporting):
    """The report on all the records of some shards, from the `state` that each gave to `partial`.

    A group or a cluster may span shards. The states must come from the same operation, with the
    same options and models.
    """

    path = "/v1/evaluations/merge"
    summary = "Merge partial reports"
    example: ClassVar[Any] = _Example()

    states: Annotated[Column, Role(Kind.NAMES), checked_by(check_ids, nested(str, 1))]
    """The shards' states, in order: the `index` of a worst record counts through them."""

    def run(self) -> MergedReport:
        merged = self._merged() if self.partial else self.tally()
        if merged is None:
            return cast(MergedReport, partial_report(None))
        try:
            with refusing_damage():
                answer: MergedReport = self._finished(merged)
                check_figures(answer)
        except InvalidError as error:
            about = "".join(f"`{step}` " for step in error.path)
            raise InvalidError(f"{about}{error}" if about else f"one {error}", "states") from None
        return answer

    def estimated_seconds(self) -> float:
        size = self.states.words.nbytes if isinstance(self.states, Names) else 0
        return self.states.size * _SECONDS_A_STATE + size * _SECONDS_A_BYTE

    def tally(self) -> Tally:
        if (merged := self._merged()) is None:
            raise InvalidError("hold no records, so there is nothing to average", "states")
        return merged

    def _merged(self) -> Tally | None:
        merged = None
        for at in range(self.states.size):
            try:
                later = read_state(name_at(self.states, at))
                if merged and later:
                    with refusing_damage():
                        merged.merge(later)
            except InvalidError as error:
                raise InvalidError(str(error), "states", at) from None
            merged = merged or later
        return merged
