"""The content security policy of the console's pages."""

from urllib.parse import urlsplit

from fanlight.shared.pages.rendering import STYLE_SOURCE


def content_policy(map_tiles: str | None) -> str:
    """Only the server's own scripts run, and only the tile server, if one is set, is asked for anything."""
    images = ["'self'", "blob:", "data:"]
    if map_tiles:
        address = urlsplit(map_tiles)
        images.append(f"{address.scheme}://{address.netloc.replace('{s}', '*')}")
    rules = {
        **dict.fromkeys(("default-src", "base-uri", "form-action", "frame-ancestors"), "'none'"),
        **dict.fromkeys(("script-src", "connect-src", "font-src", "manifest-src", "worker-src"), "'self'"),
        # A report is shown in a frame, which inherits this policy.
        "style-src": f"'self' {STYLE_SOURCE}",
        "img-src": " ".join(images),
    }
    return "; ".join(f"{name} {sources}" for name, sources in rules.items())
