"""Takes a conversation's text out of the file, without rewriting all of it.

`secure_delete` overwrites what is deleted. But when SQLite moves rows between pages, it leaves copies in the gaps,
which no later delete reaches. It moves none in a table whose rows are only appended, and never grow or go. So the
large tables are kept that way and their rows are emptied, and the small ones are written anew.
The other tables, and the indexes, hold no text: only ids, times and figures.
"""

from sqlite3 import Connection

EMPTY_ROW = {
    "events": "conversation = '', call = NULL, json = ''",
    "results": "conversation = '', call = -rowid, text = ''",
    "prompts": "conversation = '', at = 0, text = ''",
    "words": "conversation = '', text = ''",
}


def erase(connection: Connection, conversation: str) -> None:
    """Foreign keys must be off."""
    for table, emptied in EMPTY_ROW.items():
        connection.execute(f"UPDATE {table} SET {emptied} WHERE conversation = ?", (conversation,))
    for table in ("grants", "waiting", "decisions", "replies"):
        connection.execute(f"DELETE FROM {table} WHERE conversation = ?", (conversation,))
    connection.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
    rewrite(connection, "grants")
    rewrite(connection, "conversations")


def replace_result(connection: Connection, conversation: str, call: str, text: str) -> None:
    key = (conversation, call)
    connection.execute("UPDATE results SET call = -rowid, text = '' WHERE conversation = ? AND call = ?", key)
    connection.execute("INSERT INTO results VALUES (?, ?, ?)", (*key, text))


def rewrite(connection: Connection, table: str) -> None:
    """Moves a table's rows to blank pages, in their order. Foreign keys must be off."""
    connection.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
    connection.execute(f"DELETE FROM {table}")
    connection.execute(f"INSERT INTO {table} SELECT * FROM kept")
    connection.execute("DROP TABLE kept")
