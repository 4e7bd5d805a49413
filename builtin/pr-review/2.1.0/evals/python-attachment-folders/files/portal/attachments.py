"""Serves GET /tickets/<ticket>/attachments/<path:name>."""

from pathlib import Path

ROOT = Path("/srv/portal/attachments")


def read_attachment(ticket: int, name: str) -> bytes | None:
    """Returns an attachment's content, or None if there is no such file."""
    path = ROOT / str(ticket) / Path(name).name
    if not path.is_file():
        return None
    return path.read_bytes()
