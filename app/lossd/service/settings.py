"""The `LOSSD_*` settings."""

import re
from typing import Annotated, Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lossd.limits import Limits

MIB = 1 << 20

_ORIGIN = re.compile(r"\*|https?://[^/\s]+")
_DEFAULT_PORT = re.compile(r"(http://.*):80$|(https://.*):443$")
_PREFIX = re.compile(r"(/[\w.~-]+)*/?")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOSSD_", use_attribute_docstrings=True)

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on."""
    workers: int | None = Field(None, ge=1, le=256)
    """Worker processes. The default is the CPUs, up to 8 and within a container's limits."""
    root_path: str = ""
    """The path prefix under which a proxy serves lossd, such as /lossd."""
    api_key: SecretStr | None = None
    """If set, /v1/* and /metrics need `Authorization: Bearer KEY`."""
    cors_origins: Annotated[list[str], NoDecode] = []
    """Origins that browsers may call from, separated by commas."""

    max_body_bytes: int = Field(128 * MIB, ge=1)
    """The largest body, before and after it is unpacked."""
    max_numbers: int = Field(32_000_000, ge=1)
    """The most numbers in one request."""
    max_json_answer_numbers: int = Field(16_000_000, ge=1)
    """The most numbers in one JSON answer."""
    queue_bytes: int = Field(256 * MIB, ge=1)
    """The bytes of large bodies that a worker holds at once."""
    queue_seconds: float = Field(5.0, ge=0, allow_inf_nan=False)
    """How long a request may wait for room, or for its turn, before a 503."""
    stall_seconds: float = Field(10.0, gt=0, allow_inf_nan=False)
    """How long an upload or a download may stall."""

    drain_seconds: int = Field(1, ge=0)
    """After SIGTERM, how long to go on serving with /readyz failing."""
    shutdown_seconds: int = Field(20, ge=1)
    """After that, how long accepted requests have to finish."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages to log."""
    access_log: bool = False
    """Log each request's method, path and status."""

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        return [origin for origin in value.split(",") if origin.strip()]

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_send_them(cls, value: list[str]) -> list[str]:
        origins = [_DEFAULT_PORT.sub(r"\1\2", each.strip().rstrip("/").lower()) for each in value]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("should be origins such as https://example.com, separated by commas")
        return origins

    @field_validator("root_path")
    @classmethod
    def _as_prefix(cls, value: str) -> str:
        if not _PREFIX.fullmatch(value):
            raise ValueError("should be a path such as /lossd")
        return value.rstrip("/")

    @field_validator("api_key")
    @classmethod
    def _refuse_blank_key(cls, value: SecretStr | None) -> SecretStr | None:
        if value is not None and not value.get_secret_value().strip():
            raise ValueError("is blank; to serve without a key, leave it unset")
        return value

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @property
    def limits(self) -> Limits:
        return Limits(self.max_body_bytes, self.max_numbers, self.max_json_answer_numbers)
