import base64
import json
import random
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
        "https://ada:YOUR_TOKEN@git.example mysql://root:#{password}@db redis://:%REDIS_PW%@cache",
        "https://shop.example:8443,Ada,ada@shop.example",
        "|https://shop.example|mailto:ada.lovelace@shop.example|",
        "http://localhost:8080?email=ada@shop.example ['http://a.example:8080','ada@shop.example']",
        "docker://alpine:3.19-slim@sha256:c5b1261d",
        ".sk-toggleable__label-arrow, .sk-circle12-child-element1 {}",
        "sk-ecdsa-sha2-nistp256@openssh.com sk-2024-000123-000456-AB ASIAPACIFICSALES2024 ghs_classificationCategory",
        f"sk-YOUR_API_KEY_GOES_HERE ghp_{'x' * 36} AKIAIOSFODNN7EXAMPLE",
        f"It starts with {BEGIN} and ends with {END}.",
    ]
    assert [redact(text) for text in texts] == texts


@pytest.mark.parametrize(("prefix", "size"), [("glpat-", 15), ("sk-", 16), ("AIza", 27), ("sk-ant-api03-", 70)])
def test_generated_tokens_do_not_pass_for_words(prefix, size):
    chance = random.Random(1)
    tokens = [prefix + base64.urlsafe_b64encode(chance.randbytes(size)).decode().rstrip("=") for _ in range(1000)]
    assert set(map(redact, tokens)) == {"[secret]"}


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
