"""A state that any earlier release stored opens with nothing lost."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from imgmean_workers.db.database import Database, postgres_url
from imgmean_workers.db.migrations import FORMAT_VERSION
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.db.tables import jobs
from imgmean_workers.errors import OutputTakenError, StateError
from imgmean_workers.jobs.output_owners import check_not_taken
from tests import states
from tests.states.save import ROOT, write_datasets
from tests.support.clusters import Cluster
from tests.support.reference import mean_file

STORED = {path.name: path for path in sorted(Path(states.__file__).parent.glob("[0-9]*"))}


def restore(name, root, url=None):
    shutil.copytree(STORED[name], state := root / "state")
    state.chmod(0o700)
    dump = (state / "database.sql").read_text()
    for start in ("X'", "\\x"):  # A job's base folder is stored as hexadecimal bytes.
        dump = dump.replace(f"{start}{ROOT.encode().hex()}'", f"{start}{bytes(root).hex()}'")
    if url:
        with psycopg.connect(url) as database:
            database.execute(dump)
    else:
        with closing(sqlite3.connect(state / "imgmean.sqlite")) as database:
            database.executescript(dump)
    return state


def within(now, then):
    """Returns `now` without the fields that have been added since."""
    if isinstance(then, dict):
        return {name: within(now[name], value) for name, value in then.items()}
    return now


def test_todays_format_is_stored():
    assert {f"{FORMAT_VERSION}-sqlite", f"{FORMAT_VERSION}-postgres"} <= STORED.keys()


@pytest.mark.parametrize("name", STORED)
def test_a_stored_state_opens_whole_and_its_queued_jobs_run(name, images, tmp_path, request):
    url = request.getfixturevalue("postgres").new_database() if "postgres" in name else None
    write_datasets(tmp_path)
    said = json.loads((restore(name, tmp_path, url) / "said.json").read_text())
    with Cluster(tmp_path, url) as cluster:
        api = cluster.api_with_worker("")
        for schedule in said["schedules"]:
            if schedule["current_job"]:  # This is a first run that is still settling.
                api.post(f"/v1/schedules/{schedule['id']}/run")
        for job in said["jobs"]:
            if job["finished_at"]:
                assert within(api.job(job), job) == job
            if job["status"] in ("queued", "succeeded"):
                assert api.job(job, wait=60)["status"] == "succeeded"
                assert api.file(job).content == mean_file(images)
        assert (tmp_path / "queued").read_bytes() == mean_file(images)
        for schedule in said["schedules"]:
            kept = {name: schedule[name] for name in ("request", "paused", "error", "created_at")}
            assert within(api.schedule(schedule), kept) == kept
            if schedule["latest_job"]:
                run = api.post(f"/v1/schedules/{schedule['id']}/run?wait=60").json()
                assert run["change"]["max_pixel"] == 0


@pytest.mark.parametrize("name", ["2-sqlite", "2-postgres"])
def test_a_schedule_from_before_format_3_owns_its_output(name, tmp_path, request):
    url = request.getfixturevalue("postgres").new_database() if "postgres" in name else None
    state = StateFolder(restore(name, tmp_path, url))
    with closing(psycopg.connect(url) if url else sqlite3.connect(state.database)) as old:
        old.execute("""UPDATE imgmean_schedules SET request = '{"source": "a", "output": "b"}'""")
        old.commit()
    with (
        closing(Database(state, url and postgres_url(url))) as database,
        database.transaction() as connection,
        pytest.raises(OutputTakenError),
    ):
        check_not_taken(connection, "./b", bytes(tmp_path))


@pytest.mark.parametrize("name", ["2-sqlite", "2-postgres"])
@pytest.mark.parametrize(
    ("fingerprint", "next_shard", "phase"),
    [
        ("NULL", "NULL", "planning"),
        ("'planned'", "3", "scanning"),
        ("'planned'", "NULL", "merging"),
    ],
    ids=["before its plan", "mid-scan", "after a failed scan"],
)
def test_a_running_job_of_format_2_gets_its_phase_and_finishes(
    name, fingerprint, next_shard, phase, images, tmp_path, request
):
    url = request.getfixturevalue("postgres").new_database() if "postgres" in name else None
    write_datasets(tmp_path)
    state = StateFolder(restore(name, tmp_path, url))
    with Cluster(tmp_path, url) as cluster:
        cluster.execute(
            "INSERT INTO imgmean_turns SELECT 'turn', id, 'dead' FROM imgmean_jobs "
            "WHERE status = 'queued'"
        )
        cluster.execute(
            "UPDATE imgmean_jobs SET status = 'running', started_at = created_at, starts = 1, "
            f"fingerprint = {fingerprint}, next_shard = {next_shard} WHERE status = 'queued'"
        )
        with closing(Database(state, url and postgres_url(url))) as database:
            [job] = database.rows(jobs.select().where(jobs.c.phase.is_not(None)))
        assert (job.status, job.phase, job.attempts_since_progress) == ("running", phase, 1)
        assert cluster.api_with_worker("").job({"id": job.id}, wait=60)["status"] == "succeeded"
    assert (tmp_path / "queued").read_bytes() == mean_file(images)


def layout(state):
    with closing(Database(StateFolder(state), None)) as database:
        inspector = sa.inspect(database.engine)
        return {
            table: (repr(inspector.get_columns(table)), inspector.get_indexes(table))
            for table in inspector.get_table_names()
            if table.startswith("imgmean")
        }


@pytest.mark.parametrize("name", [name for name in STORED if "sqlite" in name])
def test_migrations_lead_to_the_tables_of_a_new_database(name, tmp_path):
    assert layout(restore(name, tmp_path)) == layout(tmp_path / "new")


def test_a_later_format_is_refused(tmp_path):
    layout(tmp_path / "state")
    with closing(sqlite3.connect(tmp_path / "state/imgmean.sqlite")) as database, database:
        database.execute("UPDATE imgmean_format SET version = version + 1")
    with pytest.raises(StateError, match="a later imgmean wrote this"):
        layout(tmp_path / "state")
