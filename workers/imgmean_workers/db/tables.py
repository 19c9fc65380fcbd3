"""The service's tables. They are the record of every job, and DBOS only delivers the work.

DBOS's own rows cannot be that record: their order is not stable, and their format may change.
A change here needs a step in migrations.py, and the same change to the row's type in rows.py.
"""

import sqlalchemy as sa

schema = sa.MetaData()
_Number = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _counter(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, nullable=False, server_default="0")


formats = sa.Table(
    "imgmean_format",
    schema,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("state_id", sa.Text),  # This identifies the state folder with the jobs' files.
)
jobs = sa.Table(
    "imgmean_jobs",
    schema,
    sa.Column("number", _Number, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    # Relative paths start in this folder. It is stored because a restart may change the roots.
    sa.Column("base", sa.LargeBinary, nullable=False),
    # This count detects a job that keeps killing its worker.
    sa.Column("attempts_since_progress", sa.Integer, nullable=False, default=0),
    # While `total` is null, `done` counts the files that have been listed, and not records.
    sa.Column("done", sa.BigInteger, nullable=False, default=0),
    sa.Column("total", sa.BigInteger),
    sa.Column("result", sa.JSON),
    sa.Column("error", sa.JSON),
    sa.Column("created_at", sa.Float, nullable=False),
    sa.Column("started_at", sa.Float),
    sa.Column("finished_at", sa.Float),
    # Once a job has a stored plan, these give the version of the dataset that was planned, the
    # number of versions planned so far, and the first shard that no attempt has claimed.
    sa.Column("fingerprint", sa.Text),
    _counter("versions_planned"),
    sa.Column("next_shard", sa.Integer),
    # These columns are set only if the job is a run of a schedule.
    sa.Column("schedule", sa.Text),
    sa.Column("trigger", sa.Text),
    sa.Column("settled_version", sa.Text),  # The run may publish only this version of the dataset.
    sa.Column("change", sa.JSON),
    sa.Column("published", sa.Boolean),
    # These say why a job waits for its dataset, since when, and when it is queued again.
    sa.Column("waiting", sa.Text),
    sa.Column("waiting_since", sa.Float),
    sa.Column("waited", sa.Float),  # This is the length of its earlier waits, in seconds.
    sa.Column("retry_at", sa.Float),
    sa.Column("settle_seconds", sa.Float),  # A first run needs the last write to be this old.
    sa.Column("phase", sa.Text),  # jobs/attempts.py describes the phases. An ended job has none.
    sa.Index("imgmean_jobs_by_status", "status", "number"),
    sa.Index("imgmean_jobs_by_schedule", "schedule", "number"),
    sqlite_autoincrement=True,  # Numbers are never reused, because page cursors hold them.
)
# An attempt has a row while it is under way, and may write results only while that row exists.
attempts = sa.Table(
    "imgmean_attempts",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("worker", sa.Text, nullable=False),
)
workers = sa.Table(
    "imgmean_workers",
    schema,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("about", sa.JSON, nullable=False),
    sa.Column("seen_at", sa.Float, nullable=False),
)
schedules = sa.Table(
    "imgmean_schedules",
    schema,
    sa.Column("number", _Number, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("base", sa.LargeBinary, nullable=False),
    sa.Column("created_at", sa.Float, nullable=False),
    _counter("revision"),  # Every change raises this, so that outdated decisions are detected.
    sa.Column("paused", sa.Boolean, nullable=False, default=False),
    sa.Column("next_run_at", sa.Float),
    sa.Column("waiting", sa.Text),
    sa.Column("current_job", sa.Text),
    sa.Column("tried_version", sa.Text),  # The last run was started for this dataset version.
    # These columns describe the last run that succeeded.
    sa.Column("latest_job", sa.Text),
    sa.Column("computed_at", sa.Float),
    sa.Column("fingerprint", sa.Text),
    sa.Column("records", sa.BigInteger),
    # These columns describe the failures since that run.
    _counter("failures"),
    sa.Column("error", sa.JSON),
    sa.Column("retry_at", sa.Float),
    sa.Column("output_path", sa.LargeBinary),  # This is the output's real path at the last poll.
    # A hash index takes a path of any length. PostgreSQL's B-tree does not.
    sa.Index("imgmean_schedules_by_output", "output_path", postgresql_using="hash"),
    sqlite_autoincrement=True,
)
# The metrics come from these counters. All processes add to them, and they outlive deleted jobs.
counters = sa.Table(
    "imgmean_counters",
    schema,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("label", sa.Text, primary_key=True),
    sa.Column("value", sa.Float, nullable=False),
)
