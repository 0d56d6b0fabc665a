"""The directory of Contoso Health, a fictional employer. Every record is synthetic."""

from datetime import datetime, timedelta
from sqlite3 import Connection

from turnstile_servers.common.database import Format

SCHEMA = """
CREATE TABLE users (
    username TEXT PRIMARY KEY COLLATE NOCASE, name TEXT NOT NULL, department TEXT NOT NULL,
    state TEXT NOT NULL, mfa TEXT NOT NULL, password_expires TEXT NOT NULL
);
CREATE TABLE groups (name TEXT PRIMARY KEY, grants TEXT NOT NULL, administrators INTEGER NOT NULL);
CREATE TABLE members (username TEXT REFERENCES users, group_name TEXT REFERENCES groups);
CREATE TABLE sign_ins (username TEXT REFERENCES users, at TEXT, app TEXT, device TEXT, place TEXT, result TEXT);
CREATE TABLE mfa_resets (username TEXT REFERENCES users, at TEXT, operator TEXT, reason TEXT)
"""
FORMAT = Format(name="help-desk", magic=b"TSHD", version=1, schema=SCHEMA)

GROUPS = [
    ("staff", "Mail", False),
    ("clinical", "Patient Records", False),
    ("finance", "Payroll", False),
    ("remote", "VPN", False),
    ("directory-admins", "Admin Console", True),
]

# name, department, state, the day the password expires, groups besides staff
USERS = [
    ("Dana Reyes", "Nursing", "active", "2027-02-11", ["clinical"]),
    ("Omar Lind", "Finance", "active", "2027-01-20", []),
    ("Priya Shah", "Pharmacy", "locked", "2027-03-29", ["clinical"]),
    ("Tomas Weber", "Radiology", "active", "2026-09-30", ["clinical", "remote"]),
    ("Lena Fox", "Nursing", "disabled", "2026-12-05", ["clinical"]),
    ("Noah Kim", "Finance", "active", "2027-01-08", ["finance", "remote"]),
    ("Sam Ortiz", "IT", "active", "2026-12-18", ["directory-admins", "remote"]),
    ("Mia Chen", "Finance", "active", "2027-03-02", ["finance"]),
]

# What went wrong for whom, after a good sign-in two days before: app, device, place, results
PROBLEMS = {
    "dana.reyes": ("Patient Records", "new phone", "Main campus", ["mfa_device_not_registered"] * 3),
    "omar.lind": ("Payroll", "laptop", "Main campus", ["not_in_required_group"] * 2),
    "priya.shah": ("Mail", "old tablet", "Home", ["wrong_password"] * 5 + ["account_locked"]),
    "tomas.weber": ("VPN", "laptop", "Home", ["password_expired"] * 2),
    "lena.fox": ("Mail", "laptop", "Home", ["account_disabled"]),
    "noah.kim": ("VPN", "unknown device", "Abroad", ["mfa_denied_by_user"] * 6),
    "sam.ortiz": ("Admin Console", "new phone", "Main campus", ["mfa_device_not_registered"] * 2),
}
TROUBLE_STARTS = datetime(2026, 10, 1, 8, 0)


def seed(db: Connection) -> None:
    db.executemany("INSERT INTO groups VALUES (?, ?, ?)", GROUPS)
    for name, department, state, expires, groups in USERS:
        username = name.lower().replace(" ", ".")
        user = (username, name, department, state, "authenticator app on phone", expires)
        db.execute("INSERT INTO users VALUES (?, ?, ?, ?, ?, ?)", user)
        db.executemany("INSERT INTO members VALUES (?, ?)", [(username, group) for group in ["staff", *groups]])
        _log(db, username, TROUBLE_STARTS - timedelta(days=2), "Mail", "laptop", "Main campus", ["success"])
        if username in PROBLEMS:
            _log(db, username, TROUBLE_STARTS, *PROBLEMS[username])


def _log(db: Connection, username: str, start: datetime, app: str, device: str, place: str, results: list[str]) -> None:
    for attempt, result in enumerate(results):
        at = f"{start + timedelta(minutes=2 * attempt):%Y-%m-%dT%H:%M:%SZ}"
        db.execute("INSERT INTO sign_ins VALUES (?, ?, ?, ?, ?, ?)", (username, at, app, device, place, result))
