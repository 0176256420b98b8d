"""What a table holds."""

from lossd.library.functions import publish
from lossd.operations.files import DescribeFile

publish(globals(), [DescribeFile])
