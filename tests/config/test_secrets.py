import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakes import keyrings
from turnstile.base.errors import UsageError
from turnstile.config import api_key, keyring_store, secrets
from turnstile.config.load import load_settings
from turnstile.privacy.entry_secrets import literal_secrets, swap_in_entry
from turnstile.privacy.secrets import redact

KEY = "sk-ant-dummy-11111111111111111111"
SECRET = "s3cr3t/Value+9"


@given(st.lists(st.builds(str.__mul__, st.text(max_size=3), st.integers(0, 700)), min_size=1, max_size=2))
def test_values_of_any_size_come_back_and_leave_nothing_behind(keyring, values):
    async def round_trip():
        for value in values:
            await keyring_store.put("token", value)
            assert await keyring_store.get("token") == value
        await keyring_store.delete("token")

    asyncio.run(round_trip())
    assert keyring.entries() == {}


async def test_a_write_that_is_not_kept_fails_and_spares_the_old_value(keyring, monkeypatch):
    await keyring_store.put("token", "a" * 3000)
    keyrings.use(monkeypatch, keyrings.ForgetfulKeyring)
    with pytest.raises(keyring_store.NoKeyring, match="did not keep"):
        await keyring_store.put("token", "b" * 3000)
    assert await keyring_store.get("token") == "a" * 3000


@pytest.mark.parametrize(
    ("backend", "said"),
    [
        ("keyring.backends.fail.Keyring", "no secure keyring"),
        ("keyring.backends.null.Keyring", "no secure keyring"),
        ("tests.fakes.keyrings.PlaintextKeyring", "no secure keyring"),
        ("tests.fakes.keyrings.LockedKeyring", "is locked"),
        ("no.such.Keyring", "failed"),
    ],
)
async def test_an_unusable_keyring_says_why(monkeypatch, backend, said):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", backend)
    with pytest.raises(keyring_store.NoKeyring, match=said):
        await keyring_store.put("token", SECRET)


async def test_a_hanging_keyring_has_a_deadline(hanging_keyring):
    with pytest.raises(keyring_store.NoKeyring, match="did not answer"):
        await keyring_store.get("token")


async def test_references_expand_once(keyring, monkeypatch):
    monkeypatch.setenv("A", "${B}")
    monkeypatch.setenv("EMPTY", "")
    await keyring_store.put("t", "v")
    assert await secrets.expand("${A} ${env:A} ${EMPTY:-d} ${UNSET:-} ${keyring:t} $A ${1}") == "${B} ${B} d  v $A ${1}"


@pytest.mark.parametrize(
    ("text", "said"),
    [("${UNSET}", "UNSET is not set"), ("${keyring:t}", "auth secret t"), ("${keyring:api-key:x}", "takes only")],
)
async def test_a_reference_that_cannot_be_filled_is_named(keyring, text, said):
    with pytest.raises(UsageError, match=said):
        await secrets.expand(text)


async def test_secrets_are_masked_and_ordinary_values_are_not(monkeypatch, home):
    monkeypatch.setenv("HOME", str(home.path))
    monkeypatch.setenv("GH_TOKEN", 'by-"variable"')
    monkeypatch.setenv("PLAIN", "by-header-name")
    await secrets.expand("--x=${GH_TOKEN}")
    await secrets.expand("Bearer ${PLAIN}", "Authorization")
    for text, key in [("${HOME}", "SSH_KEY"), ("production", "STAGE"), ("abc", "TOKEN"), ("postgres", "PGPASSWORD")]:
        assert redact(expanded := await secrets.expand(text, key)) == expanded
    home.configure(servers={"x": {"command": "x", "args": ["--api-key", "by-option-name"]}})
    load_settings()
    assert redact(json.dumps(['by-"variable"', "by-header-name", "by-option-name"])) == json.dumps(["[secret]"] * 3)


@pytest.mark.parametrize(
    "entry",
    [
        {"env": {"GITHUB_PERSONAL_ACCESS_TOKEN": SECRET}},
        {"env": {"notionApiKey": SECRET}},
        {"env": {"HEADERS": json.dumps({"Authorization": f"Bearer {SECRET}"})}},
        {"headers": {"Authorization": f"Bearer {SECRET}"}},
        {"headers": {"X-API-Key": SECRET}},
        {"oauth": {"client_id": "turnstile", "client_secret": SECRET}},
        {"url": f"https://a.example/mcp?profile=work&api_key={SECRET}"},
        {"args": ["--token", SECRET, "other"]},
        {"args": [f"--access-token={SECRET}"]},
        {"args": ["-e", f"DB_PASSWORD={SECRET}"]},
        {"args": ["--header", f"Authorization: Bearer {SECRET}"]},
    ],
)
def test_a_written_out_secret_is_found_wherever_it_stands(entry):
    assert list(literal_secrets(entry)) == [SECRET]
    assert json.dumps(swap_in_entry(entry, lambda *_: "${X}")) == json.dumps(entry).replace(SECRET, "${X}")


def test_settings_about_secrets_are_not_secrets():
    env = {"MAX_TOKENS": "100000000", "TOKEN_URL": "https://a.example/t", "GOOGLE_CREDENTIALS": "~/key.json"}
    env |= {"AUTH": "false", "AUTHOR": "Ada Lovelace", "TOKEN": "${TOKEN}", "KEYBOARD": "dvorak-left"}
    assert literal_secrets({"env": env, "args": ["-e", "GITHUB_TOKEN", "image", "--no-auth", "folder"]}) == {}


async def test_a_key_from_the_environment_is_trimmed_and_blank_means_unset(keyring, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{KEY}\r")
    assert (await api_key.find_key(None)).value == KEY
    assert redact(KEY) == "[secret]"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "\r")
    assert await api_key.find_key(None) is None


@pytest.mark.parametrize("text", [f"{KEY} x", f"{KEY}\nx", f"{KEY}…"])
def test_a_damaged_key_is_refused_without_being_shown(text):
    with pytest.raises(UsageError) as error:
        api_key.clean_key(text)
    assert KEY not in str(error.value)


async def test_a_stored_key_goes_only_to_its_endpoint(keyring, monkeypatch):
    await api_key.store_key(KEY, None)
    assert (await api_key.find_key("https://API.anthropic.com/")).value == KEY
    assert await api_key.find_key("https://gateway.example") is None
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.example")
    assert await api_key.find_key(None) is None


async def test_the_sdks_other_credentials_come_before_a_stored_key(keyring, monkeypatch):
    await api_key.store_key(KEY, None)
    monkeypatch.setenv("ANTHROPIC_PROFILE", "work")
    assert await api_key.find_key(None) is None
