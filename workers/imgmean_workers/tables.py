"""The service's tables. They say what became of each job; DBOS only delivers the work.

DBOS's own rows have no stable order (whole seconds, on older SQLite) and a format that is not ours
to keep. A change here needs a step in migrations.py.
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
    sa.Column("state_id", sa.Text),  # of the state folder that holds these jobs' files
)
jobs = sa.Table(
    "imgmean_jobs",
    schema,
    sa.Column("number", _Number, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    # Where relative paths start. Stored, since a restart may come with other roots.
    sa.Column("base", sa.LargeBinary, nullable=False),
    # Of its turns since it last made progress, so those that may have killed their worker.
    sa.Column("starts", sa.Integer, nullable=False, default=0),
    sa.Column("done", sa.BigInteger, nullable=False, default=0),
    sa.Column("total", sa.BigInteger),
    sa.Column("result", sa.JSON),
    sa.Column("error", sa.JSON),
    sa.Column("created_at", sa.Float, nullable=False),
    sa.Column("started_at", sa.Float),
    sa.Column("finished_at", sa.Float),
    # Once its shards are shared out: of which state of the dataset, and the next to claim.
    sa.Column("fingerprint", sa.Text),
    _counter("fingerprints"),
    sa.Column("next_shard", sa.Integer),
    # A schedule's run.
    sa.Column("schedule", sa.Text),
    sa.Column("trigger", sa.Text),
    sa.Column("settled", sa.Text),  # the only state of the dataset that it may publish
    sa.Column("change", sa.JSON),
    sa.Column("published", sa.Boolean),
    # A job that waits for its dataset: why, since when, and when it is queued again.
    sa.Column("waiting", sa.Text),
    sa.Column("waiting_since", sa.Float),
    sa.Column("waited", sa.Float),  # the seconds of its earlier waits
    sa.Column("retry_at", sa.Float),
    sa.Column("settle_seconds", sa.Float),  # how old the last write must be, for a first run
    sa.Index("imgmean_jobs_by_status", "status", "number"),
    sa.Index("imgmean_jobs_by_schedule", "schedule", "number"),
    sqlite_autoincrement=True,  # a cursor's number is never given out again
)
# Those that are under way. A turn whose row is gone has no say in its job.
turns = sa.Table(
    "imgmean_turns",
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
    _counter("revision"),  # a decision holds only for the row that it was made on
    sa.Column("paused", sa.Boolean, nullable=False, default=False),
    sa.Column("next_run_at", sa.Float),
    sa.Column("waiting", sa.Text),
    sa.Column("current_job", sa.Text),
    sa.Column("tried", sa.Text),  # the state of the dataset for which a run was last started
    # The last good run.
    sa.Column("latest_job", sa.Text),
    sa.Column("computed_at", sa.Float),
    sa.Column("fingerprint", sa.Text),
    sa.Column("records", sa.BigInteger),
    # Since then.
    _counter("failures"),
    sa.Column("error", sa.JSON),
    sa.Column("retry_at", sa.Float),
    sa.Column("output_path", sa.LargeBinary),  # the real path, as it was last seen
    # A hash index takes a path of any length. PostgreSQL's B-tree does not.
    sa.Index("imgmean_schedules_by_output", "output_path", postgresql_using="hash"),
    sqlite_autoincrement=True,
)
# For the metrics: they only grow, whichever process did the work and whatever is deleted.
counters = sa.Table(
    "imgmean_counters",
    schema,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("label", sa.Text, primary_key=True),
    sa.Column("value", sa.Float, nullable=False),
)
