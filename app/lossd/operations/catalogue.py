"""Every operation, in the order of the docs."""

from lossd.operations.estimates import ESTIMATES
from lossd.operations.evaluations import EVALUATIONS
from lossd.operations.files import DescribeFile
from lossd.operations.information import MEASURES
from lossd.operations.losses import LOSSES
from lossd.operations.operation import Operation

OPERATIONS: tuple[type[Operation], ...] = (
    *LOSSES,
    *MEASURES,
    *ESTIMATES,
    *EVALUATIONS,
    DescribeFile,
)
