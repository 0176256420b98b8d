"""What a table holds."""

from lossd.library.functions import publish

publish(globals())
