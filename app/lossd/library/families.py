"""Every operation, by its family and then by its function's name."""

from lossd.library.signatures import place_of
from lossd.operations.catalogue import OPERATIONS
from lossd.operations.operation import Operation

FAMILIES: dict[str, dict[str, type[Operation]]] = {}
for _operation in OPERATIONS:
    _family, _name = place_of(_operation)
    FAMILIES.setdefault(_family, {})[_name] = _operation
