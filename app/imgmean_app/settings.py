"""The service's settings. A flag on the command line overrides its IMGMEAN_* variable."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
import sqlalchemy as sa
from pydantic import (
    BeforeValidator,
    ByteSize,
    DirectoryPath,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from imgmean.core.errors import InvalidOptionError
from imgmean.engine.cache import DEFAULT_CACHE_BYTES
from imgmean.gpu.budget import OVERHEAD_BYTES
from imgmean_workers.db.database import postgres_url


def _split_at(separator: str) -> BeforeValidator:
    def split(value: object) -> object:
        return list(filter(None, value.split(separator))) if isinstance(value, str) else value

    return BeforeValidator(split)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="IMGMEAN_", env_ignore_empty=True)

    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    root: Annotated[list[DirectoryPath], NoDecode, _split_at(os.pathsep)] = Field(
        default_factory=lambda: [Path.cwd()], min_length=1
    )
    state: Path = Field(default_factory=lambda: platformdirs.user_state_path("imgmean"))
    workers: int | None = Field(None, ge=1)
    token: SecretStr | None = None
    no_auth: bool = False
    no_worker: bool = False
    database_url: SecretStr | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    gpu_memory: ByteSize = Field(ByteSize(1 << 30), gt=OVERHEAD_BYTES)
    cache_size: ByteSize = Field(ByteSize(DEFAULT_CACHE_BYTES), ge=0)
    max_queued: int = Field(1000, ge=1)
    keep_runs: int = Field(100, ge=1, le=10**9)
    keep_days: float | None = Field(None, gt=0, allow_inf_nan=False)
    log_format: Literal["text", "json"] | None = None
    allow_host: Annotated[list[str], NoDecode, _split_at(",")] = []

    @classmethod
    def load(cls, **given: Any) -> Self:
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["loc"]:
                name = problem["loc"][0]
                shown = "" if name in ("token", "database_url") else f" {problem['input']}"
                cause = f"{name}{shown}: {cause}"
            raise InvalidOptionError(f"{cause}.") from None

    @field_validator("root")
    @classmethod
    def _resolve(cls, folders: list[Path]) -> list[Path]:
        return [folder.resolve() for folder in folders]

    @field_validator("token")
    @classmethod
    def _fit_for_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if not token:
            return None
        text = token.get_secret_value().strip()  # A secret from a file ends in a newline.
        if not text or not all("!" <= char <= "~" for char in text):
            raise ValueError("the token must be printable ASCII, without spaces")
        return SecretStr(text)

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url:
            postgres_url(url.get_secret_value())
        return url

    @model_validator(mode="after")
    def _refuse_unsafe_combinations(self) -> Self:
        if self.no_auth and not self.is_loopback:
            raise ValueError(f"--no-auth is allowed on loopback only, not on {self.host}")
        if any(folder.is_relative_to(self.state.resolve()) for folder in self.root):
            raise ValueError("the state folder cannot be, or hold, a root: name another --state")
        return self

    def postgres_url(self) -> sa.URL | None:
        return postgres_url(self.database_url.get_secret_value()) if self.database_url else None

    def secrets(self) -> list[str]:
        url = self.postgres_url()
        found = [self.token and self.token.get_secret_value()]
        found += [url.password, *url.normalized_query.get("password", ())] if url else []
        return [each for each in found if isinstance(each, str) and each]

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
