"""The formats, by media type."""

from app.formats.document import Reader, Writer
from app.formats.json.reader import read_json
from app.formats.json.writer import write_json

JSON = "application/json"

READERS: dict[str, Reader] = {JSON: read_json}
WRITERS: dict[str, Writer] = {JSON: write_json}

ALIASES = {
    "": JSON,
    "text/plain": JSON,
    # What `curl -d` sends.
    "application/x-www-form-urlencoded": JSON,
}
