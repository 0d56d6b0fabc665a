"""The help desk's tools."""

from datetime import UTC, datetime
from sqlite3 import Connection

from pydantic import BaseModel

from turnstile_servers.common.database import Database
from turnstile_servers.common.errors import Refusal
from turnstile_servers.common.server import CHANGES, READS, StrictServer, Text

INSTRUCTIONS = (
    "IT help desk of Contoso Health (fictional; synthetic data). You act for operator {operator}. To diagnose an "
    "access problem, look up the user, then read their sign-ins and groups. Reset MFA only for a lost or replaced "
    "phone, never after prompts that the user denied: someone else has the password, so refer that to security. "
    "Administrator accounts are beyond this desk."
)
RECENT_SIGN_INS = 20


class MfaReset(BaseModel):
    username: str
    at: str
    operator: str
    reason: str


class User(BaseModel):
    username: str
    name: str
    department: str
    state: str
    mfa: str
    password_expires: str
    administrator: bool
    mfa_resets: list[MfaReset]


class Users(BaseModel):
    users: list[User]


class Groups(BaseModel):
    member_of: dict[str, str]
    not_member_of: dict[str, str]


class SignIn(BaseModel):
    at: str
    app: str
    device: str
    place: str
    result: str


class SignIns(BaseModel):
    sign_ins: list[SignIn]


def build_server(directory: Database, operator: str, *, read_only: bool) -> StrictServer:
    server = StrictServer("helpdesk", title="Contoso Health", instructions=INSTRUCTIONS.format(operator=operator))

    @server.tool(annotations=READS)
    def lookup_user(query: Text) -> Users:
        """Find accounts by part of a name, username or department."""
        with directory.read() as db:
            rows = db.execute(
                "SELECT username FROM users WHERE instr(lower(username || ' ' || name || ' ' || department), ?)",
                [query.strip().lower()],
            )
            return Users(users=[_user(db, username) for (username,) in rows])

    @server.tool(annotations=READS)
    def get_group_membership(username: str) -> Groups:
        """The groups a user is and is not in, each with the app it grants."""
        with directory.read() as db:
            rows = db.execute("SELECT group_name FROM members WHERE username = ?", [_user(db, username).username])
            grants = dict(db.execute("SELECT name, grants FROM groups").fetchall())
            member_of = {group: grants.pop(group) for (group,) in rows}
            return Groups(member_of=member_of, not_member_of=grants)

    @server.tool(annotations=READS)
    def get_sign_in_log(username: str) -> SignIns:
        """A user's latest sign-in attempts, newest first."""
        with directory.read() as db:
            rows = db.execute(
                "SELECT * FROM sign_ins WHERE username = ? ORDER BY at DESC LIMIT ?",
                [_user(db, username).username, RECENT_SIGN_INS],
            )
            return SignIns(sign_ins=[SignIn(**row) for row in rows])

    def reset_mfa(username: str, reason: Text) -> MfaReset:
        """Remove a user's MFA device, so that they enrol again at their next sign-in."""
        with directory.write() as db:
            user = _user(db, username)
            # A host's approval says that a person wants this, not that this identity may do it.
            if user.administrator:
                raise Refusal(f"{operator} may not reset an administrator account. Refer {user.username} to security.")
            if user.state == "disabled":
                raise Refusal(f"{user.username} is disabled, which a reset does not fix. Refer them to their manager.")
            now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            reset = MfaReset(username=user.username, at=now, operator=operator, reason=reason)
            db.execute("UPDATE users SET mfa = 'none; enrols at next sign-in' WHERE username = ?", [user.username])
            db.execute("INSERT INTO mfa_resets VALUES (:username, :at, :operator, :reason)", reset.model_dump())
            return reset

    if not read_only:
        server.add_tool(reset_mfa, annotations=CHANGES)
    return server


def _user(db: Connection, username: str) -> User:
    row = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM members JOIN groups ON groups.name = group_name"
        " WHERE members.username = users.username AND administrators) AS administrator FROM users WHERE username = ?",
        [username],
    ).fetchone()
    if row is None:
        raise Refusal(f"There is no user {username!r}. Find the username with lookup_user.")
    resets = db.execute("SELECT * FROM mfa_resets WHERE username = ? ORDER BY rowid DESC LIMIT 3", [row["username"]])
    return User(**row, mfa_resets=[MfaReset(**reset) for reset in resets])
