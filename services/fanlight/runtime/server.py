"""`fanlight serve`: the API and its job workers in one process."""

import signal
import sys
from collections.abc import Collection

import structlog
import uvicorn
from filelock import FileLock

from fanlight.runtime.compose import SERVICES, open_app
from fanlight.runtime.discovery import LocalServer, announce, signed_in
from fanlight.runtime.listening import bind, load_tls, own_url, sends_keys_in_clear
from fanlight.shared.auth import new_secret
from fanlight.shared.errors import SetupError
from fanlight.shared.logs import configure_logs
from fanlight.shared.settings import Settings

log = structlog.get_logger(__name__)


def serve(settings: Settings, port: int, only: Collection[str] = ()) -> None:
    """Serve until interrupted. Port 0 takes any free port."""
    configure_logs(settings)
    # Uvicorn passes the signal on once it has stopped. By default that would end the process with jobs still leased.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    names = list(only or SERVICES)
    # These come first: a fault in the certificate, the port or the folder should not wait for the model's download.
    tls = load_tls(settings)
    with bind(settings.host, port) as listener:
        admin_key = _admin_key(settings)
        address, port, *_ = listener.getsockname()
        if in_clear := sends_keys_in_clear(settings, address):
            log.warning("Keys will cross the network unencrypted. Give --tls-cert, or put an HTTPS proxy in front.")
        url, certificate = own_url(address, port, tls=bool(tls)), tls.certificate if tls else None
        local = LocalServer(
            url=url,
            key=new_secret(),
            data_dir=settings.data_dir,
            services=names,
            address=address,
            keys_in_clear=in_clear,
            certificate=certificate,
        )
        with open_app(settings, names, admin_key, local.key) as app:
            config = uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                timeout_graceful_shutdown=settings.shutdown_seconds,
                ssl_context_factory=(lambda *_: tls.context) if tls else None,
            )
            listener.listen(config.backlog)
            with announce(local):
                print(_welcome(settings, local, admin_key), flush=True)
                uvicorn.Server(config).run([listener])


def _admin_key(settings: Settings) -> str:
    stored = settings.data_dir / "admin.key"
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(settings.data_dir / "admin.lock"):
            if settings.api_key:
                return settings.api_key.get_secret_value()
            stored.touch(mode=0o600)
            if not stored.read_text(encoding="utf-8").strip():
                stored.write_text(f"{new_secret()}\n", encoding="utf-8")
            return stored.read_text(encoding="utf-8").strip()
    except OSError as error:
        raise SetupError(f"The data folder {settings.data_dir} cannot be used: {error.strerror}.") from None


def _welcome(settings: Settings, local: LocalServer, admin_key: str) -> str:
    # A key from the environment is the operator's to keep, so the link then has one that ends with this process.
    key = local.key if settings.api_key else admin_key
    public = str(settings.public_url or local.url).rstrip("/")
    return (
        f"Fanlight is serving {settings.data_dir} at {local.url}\n"
        f"  Console:      {signed_in(f'{public}/', key)}\n"
        f"  Try the API:  {signed_in(f'{public}/docs', key)}\n"
        f"  Admin key:    {'FANLIGHT_API_KEY' if settings.api_key else settings.data_dir / 'admin.key'}"
    )
