"""Queries on the tickets table."""

import sqlite3


def assigned_to(db: sqlite3.Connection, agent: str) -> list[tuple[int, str, str]]:
    return db.execute("SELECT id, title, status FROM tickets WHERE agent = ?", (agent,)).fetchall()


def with_status(db: sqlite3.Connection, status: str) -> list[tuple[int, str, str]]:
    return db.execute("SELECT id, title, status FROM tickets WHERE status = ?", (status,)).fetchall()
