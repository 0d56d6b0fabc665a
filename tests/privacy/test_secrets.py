import base64
import json
from urllib.parse import quote

import pytest

from turnstile.privacy.entry_secrets import literal_secrets, swap_in_entry, without_secrets
from turnstile.privacy.masking import Masker
from turnstile.privacy.secrets import redact, redact_value

GENERATED = "9f8A7c6E5d4B3a2Z1x0Y"
# Joined here, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "a1B2" * 9
AWS_ID = "AKIA" + "A2B3" * 4
BEGIN, END = "-----BEGIN " + "PRIVATE KEY-----", "-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("PARTITION_KEY", "customer_id", False),
        ("PARTITION_KEY", GENERATED, False),
        ("LOOKUP_KEY", "customerAccountID", False),
        ("S3_KEY", "reports/2026/first-quarter.csv", False),
        ("KEY_COLUMN", "customer_id", False),
        ("AUTH_PROVIDER", "keycloak", False),
        ("PASSWORD_POLICY", "standard", False),
        ("TOKENIZER", "cl100k_base", False),
        ("nextPageToken", GENERATED, False),
        ("DATABASE_DSN", "postgres://db.example/production", False),
        ("STRIPE_KEY", GENERATED, True),
        ("SECRET_KEY_BASE", GENERATED, True),
        ("APP_KEY", "123e4567-e89b-12d3-a456-426614174000", True),
        ("PGPASSWORD", "correct-horse", True),
        ("DB_PASS_PROD", "correct-horse", True),
        ("x-api-key", "abc", True),
        ("pin", "1234", True),
    ],
)
def test_the_config_and_traces_agree_on_what_a_secret_is(name, value, secret):
    expected = {name: "[secret]" if secret else value}
    assert without_secrets({"env": {name: value}})["env"] == expected
    assert Masker(None, b"").value({name: value}) == expected


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        (f"token {TOKEN}.", "token [secret]."),
        (json.dumps(f"a\n{TOKEN}"), r'"a\n[secret]"'),
        (f"id = {AWS_ID}", "id = [secret]"),
        (json.dumps(f"{BEGIN}\nMIIE\n{END}\n"), r'"[secret]\n"'),
        (f"{BEGIN}\n{'M' * 64}\nand so on", "[secret]\nand so on"),
        ("postgres://ada:correct-horse@db.example/x", "postgres://ada:[secret]@db.example/x"),
    ],
)
def test_secrets_with_a_telling_shape_are_taken_out_of_any_text(text, redacted):
    assert redact(text) == redacted
    assert redact_value({"rows": [text, 1]}) == {"rows": [redacted, 1]}


def test_text_that_only_resembles_a_secret_stays():
    texts = [
        "sk-learn-compatible-estimators",
        "task-ABCDEFGHIJKLMNOP1234",
        f"https://s3.example/f?X-Amz-Credential={AWS_ID}%2F2026",
        f'if line == "{BEGIN}\\n": parse(line)',
        "postgres://user:password@localhost and mysql://root:${DB_PASSWORD}@db and redis://:<your-password>@cache",
    ]
    assert [redact(text) for text in texts] == texts


@pytest.mark.parametrize(
    "word",
    [
        json.dumps(json.dumps({"apiKey": "s3cr3t-value"})),
        json.dumps({"config": json.dumps({"näme": 'a "b"', "auth": {"token": "s3cr3t-value"}}, indent=1)}),
        json.dumps(json.dumps(json.dumps({"Authorization": "Bearer s3cr3t-value"}))),
        json.dumps({"args": ["--token", "s3cr3t-value"], "env": ["A=b"]}),
        json.dumps([{"name": "API_KEY", "value": "s3cr3t-value"}]),
        "--config={'apiKey': 's3cr3t-value'}",
        "cd /srv && API_TOKEN='s3cr3t-value' ./serve",
        "./serve --api-key s3cr3t-value --verbose",
    ],
)
def test_a_secret_is_found_however_deep_it_is_quoted(word):
    swapped = swap_in_entry({"args": [word]}, lambda *_: "${X}")
    assert swapped == {"args": [word.replace("s3cr3t-value", "${X}")]}
    assert literal_secrets(swapped) == {}


@pytest.mark.parametrize("pack", [quote, lambda text: base64.b64encode(text.encode()).decode()])
def test_packed_json_is_a_secret_as_a_whole_if_it_holds_one(pack):
    secret, plain = pack(json.dumps({"apiKey": "s3cr3t-value"})), pack(json.dumps({"region": "north"}))
    assert literal_secrets({"url": f"https://a.example/mcp?config={secret}&other={plain}"}) == {secret: "apiKey"}


def test_an_address_keeps_all_but_its_password():
    entry = {"env": {"DATABASE_DSN": f"postgres://ada:{GENERATED}@staging.example/loans"}}
    assert without_secrets(entry) == {"env": {"DATABASE_DSN": "postgres://ada:[secret]@staging.example/loans"}}
