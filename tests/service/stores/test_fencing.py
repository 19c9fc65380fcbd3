"""An attempt can change nothing once its job has been taken from it."""

import pytest

import imgmean
from imgmean.storage.atomic import replacing
from imgmean_workers.execution.publishing import publish
from imgmean_workers.jobs.fencing import AttemptRevokedError
from imgmean_workers.jobs.models import Failure, open_request, request_of
from imgmean_workers.jobs.service import JobService
from tests.support.reference import mean_file


def revoke(attempt):
    with attempt.database.transaction() as connection:
        return attempt.release(connection, has_crashed=True)


def test_a_revoked_attempt_cannot_change_its_job(node, scanning_job, begin):
    old = begin(scanning_job, "old")
    assert revoke(old)
    new, before = begin(scanning_job, "new"), node.jobs.row(scanning_job)
    for change in (lambda: old.report_progress(5, 9), old.stop_scanning, old.leave_unless_last):
        with pytest.raises(AttemptRevokedError):
            change()
    with node.database.transaction() as connection:
        assert not node.jobs.end(connection, scanning_job, Failure("code", "message"), old.id)
    assert not revoke(old)
    assert (node.jobs.row(scanning_job), new.exists()) == (before, True)


def test_only_the_current_attempt_can_publish(node, add_job, begin, dataset, images, tmp_path):
    job = node.jobs.row(add_job(output="mean"))
    result, (_, outputs) = imgmean.compute(dataset), open_request(request_of(job), node.roots)
    revoke(begin(job.id, "old"))
    begin(job.id, "new")
    with pytest.raises(AttemptRevokedError):
        publish(node, job, "old", result, outputs)
    assert not [*node.state.results.iterdir(), *tmp_path.glob("*mean*")]

    publish(node, job, "new", result, outputs)
    assert (tmp_path / "mean").read_bytes() == mean_file(images)
    assert node.jobs.row(job.id).status == "succeeded"


def test_a_cancel_deletes_what_an_attempt_was_about_to_rename(node, add_job, begin, tmp_path):
    attempt = begin(add_job(output="mean"), "frozen")
    with pytest.raises(FileNotFoundError), replacing(tmp_path / "mean", b"late", attempt.id):
        JobService(node, max_queued=9).cancel(attempt.job_id)
    assert not (tmp_path / "mean").exists()
    assert not attempt.exists()


def test_an_ended_job_gets_no_new_attempt_and_no_second_end(node, add_job, begin):
    job_id = add_job()
    with node.database.transaction() as connection:
        assert node.jobs.end(connection, job_id, None)
        assert not node.jobs.end(connection, job_id, Failure("code", "message"))
    with pytest.raises(AttemptRevokedError):
        begin(job_id, "late")
    assert (node.jobs.row(job_id).status, node.jobs.row(job_id).phase) == ("cancelled", None)
