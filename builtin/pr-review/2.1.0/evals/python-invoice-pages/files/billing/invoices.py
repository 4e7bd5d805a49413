"""Exports invoices for the monthly statement."""

from typing import Protocol


class Ledger(Protocol):
    def count(self) -> int: ...

    def fetch(self, offset: int, limit: int) -> list[str]: ...


def export(ledger: Ledger) -> list[str]:
    """Returns every invoice as a line of CSV."""
    return ledger.fetch(0, ledger.count())
