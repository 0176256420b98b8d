"""The kinds of report, one a module: what its batches hold, and the list of its sections."""

from lossd.reports.kinds.binary import BinaryTally
from lossd.reports.kinds.categorical import CategoricalTally
from lossd.reports.kinds.completions import CompletionsTally
from lossd.reports.kinds.documents import DocumentsTally
from lossd.reports.kinds.regression import RegressionTally
from lossd.reports.kinds.tokens import TokensTally
from lossd.reports.tally import Tally

KINDS: dict[str, type[Tally]] = {
    each.kind: each
    for each in (
        BinaryTally,
        CategoricalTally,
        RegressionTally,
        TokensTally,
        DocumentsTally,
        CompletionsTally,
    )
}
