"""The whole life of an install, through PgBouncer in transaction mode."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from django.conf import settings

from tests.harness.needs import need
from tests.harness.processes import manage
from tests.harness.programs import PgBouncer, pgbouncer_program, wait_until

pytestmark = [pytest.mark.drill, pytest.mark.postgresql]


@pytest.fixture
def bounced(new_install):
    need(pgbouncer_program(), "PgBouncer")
    with closing(PgBouncer(settings.POSTGRES)) as bouncer:
        url = new_install["DATABASE_URL"].replace(
            f":{settings.POSTGRES.port}/", f":{bouncer.port}/"
        )
        yield new_install | {"DATABASE_URL": url}


def test_starts_calls_pages_commands_and_restarts(serve, new_install, bounced):
    nodes = [node.ready() for node in (serve(**bounced), serve("--only", "web", **bounced))]
    first_start = (bounced["WEATHERMCP_HOME"] / "first-start.txt").read_text()
    key = manage("keys", "create", "alice", **bounced).stdout.strip()
    clients = [node.client(key) for node in nodes]
    cities = ["London", "Oslo", "Lima"] * 10
    with ThreadPoolExecutor(10) as pool:
        answers = pool.map(
            lambda n: clients[n % 2].answer("get_weather", city=cities[n]), range(30)
        )
        assert [answer["place"]["name"] for answer in answers] == cities

    http = nodes[0].http
    http.get("/admin/login/")
    form = {"username": "admin", "password": re.search(r"Password: (\S+)", first_start)[1]}
    http.post("/admin/login/", data=form | {"csrfmiddlewaretoken": http.cookies["csrftoken"]})
    assert "Can add" in http.get("/admin/auth/group/add/").text  # Its choices come by iterator.
    assert http.get("/admin/history/record/export.csv").text.count("get_weather") == 30

    assert manage("keys", "revoke", "alice", **bounced).stdout == "Revoked alice.\n"
    for client in clients:
        wait_until(lambda client=client: client.rpc("ping").status_code == 401)
    nodes[1].kill()
    serve("--only", "web", **bounced).ready()
    with closing(psycopg.connect(new_install["DATABASE_URL"])) as direct:
        locks = direct.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")
        assert locks.fetchone() == (0,)
