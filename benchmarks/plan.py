"""Which cases a run takes, and for how long."""

import re
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    pattern: str
    seconds: float
    rounds: int
    quick: bool
    listing: bool

    def begins(self, case: str) -> bool:
        """Whether to run this case now. Says so on stderr, since stdout is for the tables."""
        if not re.search(self.pattern, case, re.IGNORECASE):
            return False
        print(case, file=sys.stderr)
        return not self.listing
