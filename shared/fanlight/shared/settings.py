"""Typed settings, read from `FANLIGHT_*` environment variables."""

import re
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import Field, HttpUrl, Secret, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

# The host goes into a header, and the map fills in no other names.
_TILES = re.compile(r"https?://(\{s\}\.)?[A-Za-z0-9.-]+(:\d+)?/([^\s{}]|\{[szxyr]\})+")

Device = Literal["auto", "cpu", "cuda"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FANLIGHT_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("fanlight"))
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("fanlight"))
    api_key: SecretStr | None = None

    host: str = Field(default="127.0.0.1", min_length=1)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    public_url: HttpUrl | None = None
    max_requests: int = Field(default=512, ge=1)
    max_requests_per_key: int = Field(default=128, ge=2)
    shutdown_seconds: int = Field(default=10, ge=1)

    map_tiles: str | None = None
    map_attribution: str = ""

    image_model: str = "google/siglip-base-patch16-224"
    device: Device = "auto"
    threads: int | None = Field(default=None, ge=1)
    embedding_url: HttpUrl | None = None
    embedding_key: SecretStr | None = None

    database_url: Secret[Annotated[str, Field(pattern="^postgres(ql)?://")]] | None = None
    redis_url: Secret[Annotated[str, Field(pattern="^rediss?://")]] | None = None
    qdrant_url: HttpUrl | None = None
    qdrant_key: SecretStr | None = None
    qdrant_prefix: str = Field(default="fanlight", pattern="^[a-z0-9_]{1,32}$")
    s3_url: str | None = Field(default=None, pattern="^s3://[^/]")
    s3_endpoint: HttpUrl | None = None
    s3_region: str = "us-east-1"
    s3_key_id: str | None = None
    s3_secret: SecretStr | None = None

    job_lease_seconds: float = Field(default=30, ge=1)
    job_attempts: int = Field(default=5, ge=1)

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["auto", "text", "json"] = "auto"

    @property
    def cores(self) -> int:
        """`threads`, or else as many as CPU affinity and a container's quota allow."""
        from joblib import cpu_count  # It loads NumPy, which most commands do without.

        return self.threads or int(cpu_count())

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("map_tiles")
    @classmethod
    def _tile_address(cls, template: str | None) -> str | None:
        if template and not (_TILES.fullmatch(template) and all(part in template for part in ("{z}", "{x}", "{y}"))):
            raise ValueError("give an address with {z}, {x} and {y}, such as https://tiles.example.com/{z}/{x}/{y}.png")
        return template

    @field_validator("public_url")
    @classmethod
    def _plain(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.username or url.password or url.query or url.fragment):
            raise ValueError("give a scheme, a host and any port and path, with no user, query or fragment")
        return url
