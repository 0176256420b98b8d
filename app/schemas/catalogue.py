"""Every operation, in the order of the docs."""

from app.schemas.estimates import ESTIMATES
from app.schemas.evaluations import EVALUATIONS
from app.schemas.files import DescribeFile
from app.schemas.information import MEASURES
from app.schemas.losses import LOSSES
from app.schemas.operation import Operation

OPERATIONS: tuple[type[Operation], ...] = (
    *LOSSES,
    *MEASURES,
    *ESTIMATES,
    *EVALUATIONS,
    DescribeFile,
)
