"""Logs as one JSON object a line. They never hold a request's data."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
        }
        if record.name == "uvicorn.access" and isinstance(record.args, tuple):
            client, method, target, _, status = record.args
            # The query holds column and class names.
            path = str(target).partition("?")[0]
            entry.update(message="request", client=client, method=method, path=path, status=status)
        else:
            entry["message"] = record.getMessage().strip()
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote the data; its type and place cannot.
            entry["error"] = record.exc_info[0].__name__
            entry["traceback"] = traceback.format_tb(record.exc_info[2])
        return json.dumps(entry)


def log_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": level.upper()},
        "loggers": {"uvicorn.access": {"level": "INFO"}},
    }
