import pytest

from turnstile.mcp_client.failures import refusal


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        ("Traceback:\n  pay()", "Broke\nTraceback:\n  pay()"),
        ({"id": 7, "trace": "Traceback:\n  pay()"}, 'Broke\n"id": 7\n"trace":\nTraceback:\n  pay()'),
        ({"path": "C:\\new"}, 'Broke {"path":"C:\\\\new"}'),
        (None, "Broke"),
    ],
)
def test_an_errors_traceback_keeps_its_lines(data, ending):
    assert str(refusal({"code": -32603, "message": "Broke", "data": data})).endswith(ending)
