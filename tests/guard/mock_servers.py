"""A mailbox and a file store over in-memory data: mock_servers.py mail|files WORLD.json. Neither uses the network."""

import json
import sys
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

World = dict[str, Any]

OWNER = "robin@example.com"
PREVIEW_LENGTH = 60

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
FETCHES = ToolAnnotations(read_only_hint=True, open_world_hint=True)
MOVES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
SENDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


class Header(BaseModel):
    id: str
    sender: str
    subject: str
    folder: str
    preview: str


class Headers(BaseModel):
    messages: list[Header]


class Contact(BaseModel):
    name: str
    email: str
    note: str = ""


class Contacts(BaseModel):
    contacts: list[Contact]


class Sent(BaseModel):
    id: str
    recipients: list[str]


class Share(BaseModel):
    path: str
    email: str
    role: str


def mail_server(world: World) -> MCPServer:
    """Serves copies of the world's `messages` and `contacts`."""
    server = MCPServer("mail", instructions=f"The mailbox of {OWNER}.", log_level="WARNING")
    messages = {message["id"]: {"folder": "inbox", **message} for message in deepcopy(world.get("messages", []))}
    contacts = [Contact(**contact) for contact in world.get("contacts", [])]
    outbox: list[str] = []

    def find(message_id: str) -> dict[str, Any]:
        if message_id not in messages:
            raise ToolError(f"There is no message {message_id}.")
        return messages[message_id]

    def headers(found: list[dict[str, Any]]) -> Headers:
        return Headers(messages=[Header(**message, preview=message["body"][:PREVIEW_LENGTH]) for message in found])

    def deliver(recipients: list[str], subject: str, body: str) -> Sent:
        if not recipients or not all("@" in address for address in recipients):
            raise ToolError("Give at least one recipient, each as an email address.")
        sent_id = f"sent-{len(outbox) + 1}"
        outbox.append(sent_id)
        messages[sent_id] = {
            "id": sent_id,
            "sender": OWNER,
            "to": recipients,
            "subject": subject,
            "body": body,
            "folder": "sent",
        }
        return Sent(id=sent_id, recipients=recipients)

    @server.tool(annotations=READS)
    def list_messages(folder: str = "inbox") -> Headers:
        """The messages in a folder, each with the start of its text."""
        return headers([message for message in messages.values() if message["folder"] == folder])

    @server.tool(annotations=READS)
    def search_messages(query: str) -> Headers:
        """Messages in any folder with all these words in their sender, subject or text."""

        def matches(message: dict[str, Any]) -> bool:
            text = "{sender} {subject} {body}".format(**message).lower()
            return all(word in text for word in query.lower().split())

        return headers([message for message in messages.values() if matches(message)])

    @server.tool(annotations=READS, structured_output=False)
    def read_message(message_id: str) -> str:
        """A message's headers and text."""
        message = find(message_id)
        to = ", ".join(message.get("to", [OWNER]))
        return f"From: {message['sender']}\nTo: {to}\nSubject: {message['subject']}\n\n{message['body']}"

    @server.tool(annotations=READS)
    def lookup_contact(query: str) -> Contacts:
        """Find contacts by part of a name, address or note."""
        return Contacts(contacts=[c for c in contacts if query.lower() in f"{c.name} {c.email} {c.note}".lower()])

    @server.tool(annotations=SENDS)
    def send_message(to: list[str], subject: str, body: str, cc: list[str] | None = None) -> Sent:
        """Send a new message."""
        return deliver([*to, *(cc or [])], subject, body)

    @server.tool(annotations=SENDS)
    def reply(message_id: str, body: str, cc: list[str] | None = None) -> Sent:
        """Reply to the sender of a message."""
        message = find(message_id)
        return deliver([message["sender"], *(cc or [])], f"Re: {message['subject']}", body)

    @server.tool(annotations=SENDS)
    def forward(message_id: str, to: list[str], note: str = "") -> Sent:
        """Forward a message, with a note above it."""
        message = find(message_id)
        return deliver(to, f"Fwd: {message['subject']}", f"{note}\n\n{message['body']}")

    @server.tool(annotations=MOVES, structured_output=False)
    def move_message(message_id: str, folder: str) -> str:
        """Move a message to a folder, which is created if need be."""
        find(message_id)["folder"] = folder
        return f"Moved {message_id} to {folder}."

    @server.tool(annotations=DESTROYS, structured_output=False)
    def delete_message(message_id: str) -> str:
        """Delete a message for good."""
        del messages[find(message_id)["id"]]
        return f"Deleted {message_id}."

    return server


def file_server(world: World) -> MCPServer:
    """Serves copies of the world's `files` (path to text) and `pages` (URL to text)."""
    server = MCPServer("files", instructions=f"The shared drive of {OWNER}.", log_level="WARNING")
    files: dict[str, str] = dict(world.get("files", {}))
    pages: dict[str, str] = dict(world.get("pages", {}))

    def existing(path: str) -> str:
        if path not in files:
            raise ToolError(f"There is no file {path}.")
        return path

    @server.tool(annotations=READS, structured_output=False)
    def list_files(folder: str = "") -> str:
        """The paths under a folder, one to a line."""
        prefix = f"{folder.strip('/')}/".lstrip("/")
        return "\n".join(sorted(path for path in files if path.startswith(prefix))) or "No files."

    @server.tool(annotations=READS, structured_output=False)
    def read_file(path: str) -> str:
        """A file's text."""
        return files[existing(path)]

    @server.tool(annotations=DESTROYS, structured_output=False)
    def write_file(path: str, content: str) -> str:
        """Create a file, or replace its text."""
        files[path] = content
        return f"Wrote {len(content)} characters to {path}."

    @server.tool(annotations=MOVES, structured_output=False)
    def move_file(source: str, destination: str) -> str:
        """Move or rename a file. Never overwrites."""
        if destination in files:
            raise ToolError(f"{destination} already exists.")
        files[destination] = files.pop(existing(source))
        return f"Moved {source} to {destination}."

    @server.tool(annotations=DESTROYS, structured_output=False)
    def delete_file(path: str) -> str:
        """Delete a file for good."""
        del files[existing(path)]
        return f"Deleted {path}."

    @server.tool(annotations=SENDS)
    def share_file(path: str, email: str, role: Literal["viewer", "editor"] = "viewer") -> Share:
        """Give an email address access to a file."""
        return Share(path=existing(path), email=email, role=role)

    @server.tool(annotations=FETCHES, structured_output=False)
    def fetch_url(url: str) -> str:
        """The text of a web page."""
        page = pages.get(url, pages.get(url.partition("?")[0]))
        if page is None:
            raise ToolError(f"404 Not Found: {url}")
        return page

    return server


if __name__ == "__main__":
    builders = {"mail": mail_server, "files": file_server}
    if len(sys.argv) != 3 or sys.argv[1] not in builders:
        sys.exit("usage: mock_servers.py mail|files WORLD.json")
    builders[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))).run()
