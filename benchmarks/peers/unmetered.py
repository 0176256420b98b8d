"""lossd with its metrics taken out, to show what they cost."""

import sys
from unittest.mock import patch

from lossd.cli.main import main

if __name__ == "__main__":
    with patch.multiple(
        "lossd.service.http.metrics.Meter", begin=lambda *_: None, end=lambda *_: None
    ):
        main(["serve", "--port", sys.argv[1]])
