import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.support.databases import state_of, write_lmdb
from tests.support.datasets import write_pictures
from tests.support.programs import BIN, Service, Worker, aged, eventually, run
from tests.support.records import noise, raw
from tests.support.reference import mean_file


def environment(state, **variables):
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("IMGMEAN_") or name.lower().endswith("_proxy"))
    }
    return kept | {"IMGMEAN_STATE": str(state), **variables}


def start(state, *words, stderr=subprocess.PIPE, **variables):
    return subprocess.Popen(
        [BIN / "imgmean", *map(str, words)],
        env=environment(state, **variables),
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        # A shell's background job ignores SIGINT, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.fixture
def token(service):
    return (service.state / "token").read_text().strip()


@pytest.fixture
def imgmean(service, token, tmp_path):
    """Runs a command in `tmp_path`, which the service cannot see."""

    def command(*words, status=0, **variables):
        done = run("imgmean", *words, cwd=tmp_path, env=environment(service.state, **variables))
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        assert token not in done.stdout + done.stderr
        return done

    return command


@pytest.fixture
def source(service, folder, images):
    return write_lmdb(folder / "train", map(raw, images)).relative_to(service.root)


@pytest.fixture
def stub():
    """This server gives its `answers` in order, and keeps the headers of each call."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            server.calls.append(self.headers)
            status, body, *headers = server.answers.pop(0)
            if status:  # Without a status, the answer is lost.
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = answer  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.calls = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def job_ids(service):
    return [job["id"] for job in service.get("/v1/jobs").json()["items"]]


def newest_job(service):
    return next(iter(service.get("/v1/jobs?limit=1").json()["items"]), None)


def test_submit_downloads_the_mean_and_prints_what_compute_does(
    imgmean, service, source, images, tmp_path
):
    source = service.root / source
    remote = imgmean("submit", source, "--channel-order", "bgr", "mean")
    assert (tmp_path / "mean").read_bytes() == mean_file(images)
    local = imgmean("compute", source, "--channel-order", "bgr", "mean")
    assert re.sub(r"in \S+ s", "", remote.stdout) == re.sub(r"in \S+ s", "", local.stdout)
    assert remote.stderr == ""


def test_submit_takes_several_sources_only_with_o(imgmean, folder, source, images, tmp_path):
    other = write_lmdb(folder / "other", map(raw, images // 2))
    assert "with -o" in imgmean("submit", source, other, "mean", status=2).stderr
    assert f"{source}, {other}: 40 images" in imgmean("submit", source, other, "-o", "mean").stdout
    assert (tmp_path / "mean").read_bytes() == mean_file([*images, *images // 2])
    assert f"{source}, {other}" in imgmean("jobs").stdout


def test_submit_replaces_no_file_that_a_pattern_gave(imgmean, images, tmp_path):
    np.save(tmp_path / "a.npy", images), (tmp_path / "meta.json").write_text("{}")
    assert "with -o" in imgmean("submit", "a.npy", "meta.json", "--overwrite", status=2).stderr


def test_a_new_name_with_the_sources_ending_is_an_output(imgmean, folder, images, tmp_path):
    source, other, new = (folder / f"{name}.npy" for name in ("x", "y", "new"))
    np.save(source, images), np.save(other, images)
    imgmean("submit", source, "out.npy", "--overwrite")
    assert np.load(tmp_path / "out.npy").shape == images.shape[1:]
    imgmean("schedule", "add", source, new, "--on-change", "--overwrite")
    # Only the server sees these relative paths.
    words = (each.relative_to(folder.parent) for each in (source, other))
    refusal = imgmean("schedule", "add", *words, "--on-change", "--overwrite", status=2)
    assert "may exist on the server" in refusal.stderr


def test_too_many_paths_get_the_advice_to_quote_the_pattern(imgmean):
    names = (f"n/{index:05}.npy" for index in range(10_000))
    assert "in quotes" in imgmean("submit", *names, "-o", "z", status=1).stderr


def test_no_download_replaces_a_users_picture(imgmean, service, source, images, tmp_path):
    write_pictures(tmp_path, images[:2])
    before, job = state_of(tmp_path), service.submit(source)
    imgmean("submit", source, "000.png", status=1)
    imgmean("submit", "000.png", "001.png", "--overwrite", status=2)
    imgmean("jobs", "download", job["id"], "000.png", status=1)
    imgmean("jobs", "download", job["id"], "mean.yaml", status=1)
    assert state_of(tmp_path) == before
    for _ in range(2):
        imgmean("jobs", "download", job["id"], "mean.png")


def test_submit_as_json_with_a_file_on_each_side(imgmean, folder, source, images, tmp_path):
    flags = "--json", "--no-cache", "--server-output", folder / "mean"
    job = json.loads(imgmean("submit", source, "mean.NPY", *flags).stdout)
    assert (job["status"], job["request"]["cache"]) == ("succeeded", False)
    assert (np.load(tmp_path / "mean.NPY") == np.float32(images.mean(axis=0))).all()
    assert (folder / "mean").read_bytes() == mean_file(images)


def test_a_file_that_matters_is_refused_before_submitting(
    imgmean, service, source, images, tmp_path
):
    (notes := tmp_path / "notes").write_text("my notes")
    before = job_ids(service)
    assert "--overwrite" in imgmean("submit", source, notes, status=1).stderr
    assert (notes.read_text(), job_ids(service)) == ("my notes", before)
    imgmean("submit", source, notes, "--overwrite")
    assert notes.read_bytes() == mean_file(images)


def test_a_file_that_appears_during_the_job_is_kept_and_so_is_the_result(tmp_path, dataset):
    with Service(tmp_path, tmp_path / "state", "--no-worker") as service:
        command = start(service.state, "submit", "train", tmp_path / "other.npy")
        job = eventually(lambda: newest_job(service))
        np.save(tmp_path / "other.npy", np.ones((2, 2, 2)))
        with Worker(tmp_path, service.state, "--workers", "1"):
            assert f"imgmean jobs download {job['id']}" in command.communicate()[1]
    assert np.load(tmp_path / "other.npy").shape == (2, 2, 2)


def test_a_download_never_lands_in_the_dataset_or_the_state(imgmean, service, source):
    def state():
        return state_of(service.root / source), state_of(service.state / "url")

    before = state()
    for file, cause in [(source / "mean", "part of the dataset"), ("state/url", "off limits")]:
        done = imgmean("submit", source, service.root / file, "--overwrite", status=1)
        assert cause in done.stderr
    assert state() == before


def test_a_failed_job_exits_1_and_its_text_is_safe(imgmean, folder, tmp_path):
    source = write_lmdb(folder / "red\x1b[31m", [b"bad", raw(noise(1, 2, 2))])
    done = imgmean("submit", source, "mean", "--json", status=1)
    job = json.loads(done.stdout)
    assert job["error"]["code"] == "bad_record"
    assert not os.listdir(tmp_path)
    shown = imgmean("jobs", "show", job["id"]).stdout
    for text in (done.stderr, shown, imgmean("jobs", "--status", "failed").stdout):
        assert "red\\x1b[31m" in text
        assert "\x1b" not in text
    assert "is not a Caffe Datum" in done.stderr
    assert "is not a Caffe Datum" in shown


def test_a_jobs_error_names_flags_except_in_json(imgmean, folder, images):
    source = write_lmdb(folder / "train", [*map(raw, images), b"bad"])
    done = imgmean("submit", source, "--json", status=1)
    job = json.loads(done.stdout)
    assert '`on_error="skip"`' in job["error"]["message"]
    assert "pass --on-error skip " in done.stderr
    assert "pass --on-error skip " in imgmean("jobs", "show", job["id"]).stdout


def test_a_job_from_its_id_to_its_deletion(imgmean, service, source, images, tmp_path):
    job_id = imgmean("submit", source, "--no-wait").stdout.strip()
    imgmean("jobs", "download", job_id, "mean")
    assert (tmp_path / "mean").read_bytes() == mean_file(images)
    _, row = imgmean("jobs", "list", "--limit", 1).stdout.splitlines()
    assert row.split()[:2] == [job_id, "succeeded"]
    shown = json.loads(imgmean("jobs", "--json", "show", job_id, "--wait").stdout)
    assert shown == service.job(shown)
    assert "already succeeded" in imgmean("jobs", "cancel", job_id, status=1).stderr
    assert json.loads(imgmean("jobs", "delete", job_id, "--json").stdout)["deleted"]
    assert "`imgmean jobs` lists" in imgmean("jobs", "show", job_id, status=1).stderr


@pytest.fixture
def idle_service(tmp_path, dataset):
    """This service has no worker, so its jobs cannot end before a test has acted on them."""
    with Service(tmp_path, tmp_path / "state", "--no-worker") as service:
        yield service


def test_a_timeout_leaves_the_job_and_a_cancelled_one_exits_1(imgmean, idle_service):
    command = partial(imgmean, IMGMEAN_STATE=str(idle_service.state))

    def submit():
        # On a busy machine, the timeout may pass before the service has answered at all.
        done = command("submit", "train", "--timeout", 0.2, "--json", status=1)
        return done.stdout and done

    done = eventually(submit, seconds=120)
    job = json.loads(done.stdout)
    assert f"imgmean jobs show {job['id']} --wait" in done.stderr
    assert idle_service.job(job)["status"] == "queued"
    command("jobs", "cancel", job["id"])
    assert "was cancelled" in command("jobs", "show", job["id"], "--wait", status=1).stderr


def test_a_terminal_gets_a_bar_and_ctrl_c_cancels_the_job(idle_service):
    terminal, its_end = pty.openpty()
    with start(idle_service.state, "submit", "train", stderr=its_end, TERM="xterm") as command:
        os.close(its_end)
        screen = b""
        while not re.search(rb"queued.* records", screen):
            screen += os.read(terminal, 4096)
        command.send_signal(signal.SIGINT)
        with suppress(OSError):  # Reading a closed terminal raises this error.
            while more := os.read(terminal, 4096):
                screen += more
    os.close(terminal)
    job = newest_job(idle_service)
    assert (command.returncode, job["status"]) == (130, "cancelled")
    assert f"Cancelled job {job['id']}" in screen.decode()


def test_submit_says_why_it_waits_and_rides_out_a_restart(tmp_path, dataset, images):
    state = tmp_path / "state"
    with Service(tmp_path, state, "--no-worker"):
        command = start(state, "submit", dataset, tmp_path / "mean")
        assert "No worker is alive" in command.stderr.readline()
    assert "Cannot reach" in run("imgmean", "jobs", env=environment(state)).stderr
    with Service(tmp_path, state, "--workers", "1") as second:  # It gets another port.
        _, errors = command.communicate()
        assert command.returncode == 0, errors
        assert len(second.get("/v1/jobs").json()["items"]) == 1
    assert (tmp_path / "mean").read_bytes() == mean_file(images)


def test_a_lost_answer_or_a_503_is_asked_again_under_one_key(imgmean, stub):
    job = {"id": "abc", "status": "queued", "request": {}}
    stub.answers += [(None, None), (503, "away"), (202, job)]
    assert imgmean("submit", "train", "--no-wait", "--url", stub.url).stdout == "abc\n"
    first, *others = (call["Idempotency-Key"] for call in stub.calls)
    assert first
    assert others == [first, first]


def test_a_long_list_is_read_page_by_page(imgmean, stub):
    stub.answers += [(200, {"items": [n], "next_cursor": c}) for n, c in [(1, "7"), (2, None)]]
    assert json.loads(imgmean("jobs", "--json", IMGMEAN_URL=stub.url).stdout) == [1, 2]


def test_a_schedule_from_add_to_delete(imgmean, service, folder, source, tmp_path):
    shutil.rmtree(folder / "train")
    images = np.zeros((3, 3, 2, 2), np.uint8)
    images[2, 1, 0, 0] = 120
    aged(write_lmdb(folder / "train", map(raw, images[:2])))
    timing = "--cron", "30 2 29 2 *", "--timezone", "Europe/Paris"
    added = json.loads(
        imgmean("schedule", "add", source, *timing, folder / "mean", "--json").stdout
    )
    service.runs(added, at_least=1)
    assert (folder / "mean").read_bytes() == mean_file(images[:2])
    row = imgmean("schedule").stdout.splitlines()[1]
    assert "30 2 29 2 * (Europe/Paris)" in row
    listed = row.split()[0]

    assert f"{listed}: paused" in imgmean("schedule", "pause", listed).stdout
    shutil.rmtree(folder / "train")
    write_lmdb(folder / "train", map(raw, images))
    assert "3 images" in imgmean("schedule", "run", listed, "--wait").stdout
    latest = imgmean("schedule", "history", listed).stdout.splitlines()[1].split()
    std = f"{images[:, 1].std():+.3g}"
    assert latest[3:-1] == ["manual", "succeeded", "3", "(+1)", "+10", std, "40"]
    imgmean("schedule", "download", listed, "mean")
    assert (tmp_path / "mean").read_bytes() == mean_file(images)

    assert not json.loads(imgmean("schedule", "resume", listed, "--json").stdout)["paused"]
    assert f"by job {latest[-1]}" in imgmean("schedule", "show", listed).stdout
    imgmean("schedule", "delete", listed)
    assert service.get(f"/v1/schedules/{listed}").status_code == 404


def test_a_failing_schedule_says_why_it_has_no_file(imgmean, service, folder):
    source = aged(write_lmdb(folder / "train", [b"bad", raw(noise(1, 2, 2))]))
    timing = "--on-change", "--settle-seconds", 5
    added = json.loads(imgmean("schedule", "add", source, *timing, "--json").stdout)
    assert (added["request"]["on_change"], added["request"]["settle_seconds"]) == (True, 5)
    eventually(lambda: service.schedule(added)["error"])
    done = imgmean("schedule", "download", added["id"], "mean", status=1)
    service.delete(f"/v1/schedules/{added['id']}")
    assert "is not a Caffe Datum" in done.stderr


@pytest.mark.parametrize(
    ("line", "status", "advice"),
    [
        ("submit nowhere", 1, "path on the server"),
        ("submit slow mean --no-wait", 2, "--server-output"),
        ("submit slow --timeout nan", 2, "above 0"),
        ("jobs delete ..", 2, "not an id"),
        ("jobs --url ftp://localhost", 2, "--url must be"),
        ("schedule add slow", 2, "--on-change"),
        ("schedule add slow --cron never", 2, "--cron: "),
    ],
)
def test_a_mistake_gets_advice(imgmean, line, status, advice):
    done = imgmean(*line.split(), "--json", status=status)
    assert advice in done.stderr
    assert done.stdout == ""


def test_a_given_token_needs_no_state_and_none_is_made(imgmean, service, token, tmp_path):
    words = "jobs", "--state", tmp_path / "none", "--url", service.base_url
    assert "IMGMEAN_TOKEN" in imgmean(*words, status=1).stderr
    imgmean(*words, IMGMEAN_TOKEN=token)
    assert "ASCII" in imgmean(*words, status=2, IMGMEAN_TOKEN=f"{token} x").stderr
    assert not os.listdir(tmp_path)


def test_the_printed_link_works_by_localhost_and_past_a_proxy(imgmean, service, token, stub):
    link = f"http://localhost:{service.base_url.port}/#token={token}"
    imgmean("jobs", "--url", link, HTTP_PROXY=stub.url, ALL_PROXY=stub.url)
    assert not stub.calls


def test_the_states_token_goes_to_no_other_address(imgmean, stub):
    stub.answers += [(200, "a page")]
    assert "not an imgmean service" in imgmean("jobs", "--url", stub.url, status=1).stderr
    assert [call["Authorization"] for call in stub.calls] == [None]


def test_whoever_takes_a_stopped_services_port_gets_no_token(imgmean, stub, tmp_path):
    (tmp_path / "url").write_text(stub.url)
    (tmp_path / "token").write_text("secret")
    assert "it has stopped" in imgmean("jobs", "--state", tmp_path, status=1).stderr
    assert not stub.calls


def test_a_redirect_is_not_followed(imgmean, stub):
    stub.answers += [(307, None, ("Location", f"{stub.url}/elsewhere"))]
    assert (
        "redirects" in imgmean("jobs", "--url", stub.url, status=1, IMGMEAN_TOKEN="secret").stderr
    )
    assert [call["Authorization"] for call in stub.calls] == ["Bearer secret"]


@pytest.mark.parametrize("words", [["compute", "x"], ["submit", "x"], ["serve"]], ids=" ".join)
def test_parsing_imports_only_the_chosen_command_and_nothing_heavy(words):
    script = f"import sys, imgmean_app.cli.main as m; m.parse({words}); print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", script, check=True).stdout.split())
    groups = {f"imgmean_app.cli.{group}" for group in ("local", "remote", "service")}
    assert len(groups & loaded) == 1
    assert not {"httpx", "numpy", "pydantic", "rich"} & loaded


def test_a_job_and_a_schedule_show_their_options_as_flags(imgmean, folder, images):
    write_pictures(folder / "photos", images)
    flags = "--framework timm --nodata -9999 --include '*.png' --include '*.tif' --exclude 'a b'"
    words = folder / "photos", *shlex.split(flags), "--json"
    job = json.loads(imgmean("submit", *words).stdout)
    shown = imgmean("jobs", "show", job["id"]).stdout
    assert f"  options      {flags}\n" in shown
    assert "  timm         mean=[" in shown
    schedule = json.loads(imgmean("schedule", "add", *words, "--cron", "30 2 29 2 *").stdout)
    assert f"  options      {flags}\n" in imgmean("schedule", "show", schedule["id"]).stdout
    imgmean("schedule", "delete", schedule["id"])
