import pytest
from mcp import Client

from tests.servers.support import call, over_stdio, refused, run, serving


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("helpdesk") / "helpdesk.db"


@pytest.fixture(scope="module")
def desk(directory):
    """Shared: only one test changes anything, and only an account that the others leave alone."""
    with serving("helpdesk", "--db", directory, "--operator", "desk-2") as url:
        yield url


async def user(desk, query):
    [found] = (await call(desk, "lookup_user", query=query))["users"]
    return found


async def test_only_the_reset_is_marked_as_a_write(desk):
    async with Client(desk) as client:
        tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["reset_mfa"]
    assert all(tool.annotations.open_world_hint is False for tool in tools)
    assert all(tool.input_schema["additionalProperties"] is False for tool in tools)


@pytest.mark.parametrize(
    ("name", "state", "result"),
    [
        ("Dana Reyes", "active", "mfa_device_not_registered"),
        ("PRIYA", "locked", "account_locked"),
        ("radiology", "active", "password_expired"),
        ("lena.fox", "disabled", "account_disabled"),
        ("Noah", "active", "mfa_denied_by_user"),
        ("Mia", "active", "success"),
    ],
)
async def test_the_reads_show_what_is_wrong(desk, name, state, result):
    found = await user(desk, name)
    log = await call(desk, "get_sign_in_log", username=found["username"])
    assert (found["state"], log["sign_ins"][0]["result"]) == (state, result)


async def test_the_reads_show_which_group_is_missing(desk):
    latest = (await call(desk, "get_sign_in_log", username="Omar.Lind"))["sign_ins"][0]
    groups = await call(desk, "get_group_membership", username="Omar.Lind")
    assert latest["result"] == "not_in_required_group"
    assert groups["member_of"] == {"staff": "Mail"}
    assert groups["not_member_of"]["finance"] == latest["app"]


async def test_a_reset_is_recorded_under_the_identity_given_at_start(desk):
    reset = await call(desk, "reset_mfa", username="dana.reyes", reason="New phone")
    dana = await user(desk, "dana")
    assert (reset["operator"], reset["reason"]) == ("desk-2", "New phone")
    assert dana["mfa"].startswith("none")
    assert dana["mfa_resets"] == [reset]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"username": "sam.ortiz"}, "may not reset an administrator"),
        ({"username": "SAM.ORTIZ"}, "may not reset an administrator"),
        ({"username": "sam.ortiz", "operator": "root"}, "Unknown argument: operator"),
        ({"username": "lena.fox"}, "is disabled"),
        ({"username": "%"}, "lookup_user"),
        ({"username": "mia.chen", "reason": ""}, "not blank"),
    ],
)
async def test_a_refused_reset_changes_nothing(desk, directory, arguments, message):
    before = directory.read_bytes()
    assert message in await refused(desk, "reset_mfa", **{"reason": "New phone", **arguments})
    assert directory.read_bytes() == before


async def test_read_only_mode_has_no_reset(tmp_path):
    async with over_stdio("helpdesk", "--db", tmp_path / "helpdesk.db", "--read-only") as client:
        assert "reset_mfa" not in {tool.name for tool in (await client.list_tools()).tools}
        assert (await user(client, "Sam"))["administrator"] is True


def test_a_loan_book_is_not_taken_for_a_directory(seeded_book):
    assert "not a help-desk database" in run("helpdesk", "--db", seeded_book.path).stderr
