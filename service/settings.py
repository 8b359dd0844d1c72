"""The service's settings. Each is also the environment variable LIFEBELT_<NAME>."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lifebelt.model.errors import LifebeltError
from lifebelt.model.values import Frozen


class Limits(Frozen):
    """The limits on one request, which GET /model tells to clients."""

    max_body_bytes: PositiveInt = 8 * 2**20
    """Of a body, also once it is decompressed."""
    max_records: PositiveInt = 10_000
    """In any request."""
    max_records_features: PositiveInt = 1_000
    """With explain=features."""
    max_records_paths: PositiveInt = 100
    """With explain=paths."""
    max_records_reasons: PositiveInt = 1_000
    """With explain=reasons."""
    max_records_changes: PositiveInt = 100
    """With explain=changes."""
    max_contributions: PositiveInt = 3_000_000
    """Records times trees, with explain=trees or paths."""
    max_values: PositiveInt = 3_000_000
    """Records times features. With explain=changes, also times the features to vary."""


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="LIFEBELT_", frozen=True, allow_inf_nan=False)

    model: Path = Path("model.json")
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = 1
    root_path: str = Field(default="", pattern=r"^(/[A-Za-z0-9._~-]+)*$")

    api_key: SecretStr | None = None
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    log_format: Literal["text", "json"] = "text"
    access_log: bool = True
    prediction_log: Path | None = None
    reload: Literal["any", "compatible"] = "compatible"

    max_batches: PositiveInt = 32
    max_pending_bytes: PositiveInt = 96 * 2**20

    body_timeout: float = Field(default=30, gt=0)
    # Longer than common proxies' idle timeouts, so that the proxy closes a connection first.
    keep_alive: PositiveInt = 620
    drain_seconds: int = Field(default=0, ge=0)
    shutdown_timeout: PositiveInt = 10

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: Any) -> Any:
        # Kubernetes sets LIFEBELT_PORT=tcp://... in pods if a Service is named lifebelt.
        return cls.model_fields["port"].default if str(port).startswith("tcp://") else port

    @field_validator("root_path", mode="before")
    @classmethod
    def _one_leading_slash(cls, prefix: str) -> str:
        return f"/{prefix.strip('/')}".rstrip("/")

    @field_validator("api_key", mode="before")
    @classmethod
    def _usable_key(cls, key: str | None) -> str | None:
        # An empty key often means that a secret failed to expand. It must not turn the key off.
        if key is not None and not (key.strip() and key.isascii() and key.strip().isprintable()):
            raise ValueError("it must be printable ASCII and not empty; unset it to use no key")
        return key and key.strip()

    @field_validator("prediction_log", mode="before")
    @classmethod
    def _empty_is_off(cls, folder: Any) -> Any:
        return folder or None

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split(cls, origins: Any) -> Any:
        listed = origins.replace(",", " ").split() if isinstance(origins, str) else origins
        return [origin.rstrip("/") for origin in listed]  # a browser never sends the slash


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise LifebeltError(
            f"LIFEBELT_{str(first['loc'][0]).upper()} is wrong: {reason}."
        ) from None
