import os

import httpx
import psutil
import pytest

from tests.support.databases import write_leveldb, write_lmdb
from tests.support.datasets import write_pictures
from tests.support.programs import Service, Worker, assert_problem, run
from tests.support.records import raw


def post(service, **fields):
    return service.post("/v1/jobs", json={name: str(path) for name, path in fields.items()})


def test_it_listens_on_loopback_only(service):
    connections = psutil.Process(service.process.pid).net_connections()
    assert {each.laddr.ip for each in connections if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "path",
    [
        "/v1/jobs",
        "/v1/jobs/x/files/mean.npy",
        "/v1/folders",
        "/v1/preview?source=slow",
        "/openapi.json",
        "/nothing",
    ],
)
@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer wrong", b"Bearer \xe9", b"Basic abc"])
def test_calls_need_the_token(service, path, header):
    answer = service.get(path, headers={b"Authorization": header})
    assert_problem(answer, 401, "unauthorized")
    assert answer.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/", "/docs", "/static/main.js", "/healthz", "/readyz"])
def test_probes_and_the_page_need_no_token(service, path):
    assert httpx.get(service.base_url.join(path)).status_code == 200


@pytest.mark.parametrize("name", ["..%2Froutes.py", "..%2Fv1%2Fjobs", "%2Fetc%2Fhostname", "views"])
def test_only_the_pages_own_files_are_served(service, name):
    assert_problem(httpx.get(service.base_url.join(f"/static/{name}")), 404, "not_found")


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_the_page_may_load_nothing_foreign_and_be_in_no_frame(service, path):
    policy = service.get(path).headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)


def test_the_state_is_private_and_the_token_in_no_log(service):
    assert service.state.stat().st_mode & 0o777 == 0o700
    for name in ("token", "auth-header", "imgmean.sqlite", "imgmean.sqlite-wal"):
        assert (service.state / name).stat().st_mode & 0o777 == 0o600
    token = (service.state / "token").read_text().strip()
    assert len(token) >= 32
    assert token not in service.banner + service.log.read_text()


@pytest.mark.parametrize(
    ("headers", "status", "code"),
    [
        ({"Host": "other.example"}, 403, "foreign_host"),
        ({"Host": "127.0.0.1.other.example:80"}, 403, "foreign_host"),
        ({"Host": "[bad"}, 403, "foreign_host"),
        ({"Origin": "http://other.example"}, 403, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, 403, "foreign_origin"),
        ({"Origin": "null"}, 403, "foreign_origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403, "foreign_origin"),
        ({"Content-Type": "text/plain"}, 415, "not_json"),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415, "not_json"),
    ],
    ids=str,
)
def test_another_sites_page_cannot_use_it(service, headers, status, code):
    assert_problem(service.post("/v1/jobs", json={"source": "slow"}, headers=headers), status, code)


def test_its_own_page_can_through_a_tunnel(service):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert service.get("/v1/jobs", headers=headers).status_code == 200


def test_a_large_body_is_refused(service):
    assert_problem(post(service, source="x" * 70_000), 413, "body_too_large")


def test_no_source_outside_the_roots_is_read_or_shown_to_exist(service, folder, dataset, images):
    (folder / "link").symlink_to(dataset)
    (folder / "lmdb").mkdir()
    (folder / "lmdb" / "data.mdb").symlink_to(dataset / "data.mdb")
    beside = write_lmdb(service.root.with_name(f"{service.root.name}-2"), map(raw, images))
    outside = [dataset, dataset / "nothing", os.path.relpath(dataset, service.root), beside]
    for source in (*outside, folder / "link", folder / "link" / "nothing", folder / "lmdb"):
        assert_problem(post(service, source=source), 403, "forbidden_path")


@pytest.mark.parametrize("pattern", ["*.ldb", "*.log", "MANIFEST-*"])
def test_a_leveldbs_files_are_held_to_the_roots(service, folder, images, tmp_path, pattern):
    [file] = write_leveldb(folder / "train", map(raw, images), compact=True).glob(pattern)
    file.symlink_to(file.rename(tmp_path / "outside"))
    assert service.submit(folder / "train")["error"]["code"] == "forbidden_path"


def test_no_output_outside_the_roots_is_written(service, folder, tmp_path):
    (folder / "link").symlink_to(tmp_path)
    (folder / "dangling").symlink_to(tmp_path / "mean")
    for output in (tmp_path / "mean", folder / "link" / "mean", folder / "dangling"):
        assert_problem(post(service, source="slow", output=output), 403, "forbidden_path")


def test_a_loop_of_links_hides_no_way_out(service, folder, dataset, tmp_path):
    for name, target in {"loop": "loop", "out": tmp_path, "state": service.state}.items():
        (folder / name).symlink_to(target)
    through = f"{folder}/loop/.."
    assert_problem(post(service, source=f"{through}/out/train/data.mdb"), 403, "forbidden_path")
    for output in (f"{through}/out/mean", f"{through}/state/mean"):
        assert_problem(post(service, source="slow", output=output), 403, "forbidden_path")


def test_paths_are_checked_again_when_a_job_runs(dataset, images, tmp_path):
    root, state = tmp_path / "root", tmp_path / "state"
    (root / "out").mkdir(parents=True)
    (root / "in").symlink_to(write_lmdb(root / "train", map(raw, images)))
    with Service(root, state, "--no-worker") as service:
        jobs = [service.submit("in", wait=0), service.submit("train", wait=0, output="out/mean")]
        (root / "in").unlink(), (root / "out").rmdir()
        (root / "in").symlink_to(dataset), (root / "out").symlink_to(tmp_path)
        with Worker(root, state, "--workers", "1"):
            codes = [service.job(job, wait=60)["error"]["code"] for job in jobs]
    assert codes == ["forbidden_path"] * 2
    assert not (tmp_path / "mean").exists()


def test_the_state_is_no_source_and_no_output(service):
    assert_problem(post(service, source="state"), 403, "forbidden_path")
    assert_problem(post(service, source="slow", output="state/token"), 403, "forbidden_path")


def test_no_auth_is_for_loopback_only(tmp_path):
    done = run("imgmean", "serve", "--no-auth", "--host", "0.0.0.0", "--state", tmp_path)
    assert (done.returncode, "loopback only" in done.stderr) == (2, True)


def test_no_auth_still_keeps_other_sites_out(tmp_path):
    with Service(
        tmp_path, tmp_path / "state", "--no-auth", "--allow-host", "Means.Test"
    ) as service:
        assert "authorization" not in service.headers
        assert service.get("/v1/jobs", headers={"Host": "means.test"}).status_code == 200
        assert service.get("/v1/jobs", headers={"Origin": "http://other.test"}).status_code == 403


def test_a_shared_folder_with_other_files_is_not_taken_for_state(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    done = run("imgmean", "serve", "--port", "0", "--state", tmp_path)
    assert (done.returncode, "holds other files" in done.stderr) == (1, True)
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_no_detour_or_link_tells_what_lies_outside(service, folder, images, tmp_path):
    (tmp_path / "link").symlink_to("/usr/share"), (tmp_path / "folder").mkdir()
    back = os.path.relpath(folder, tmp_path / "folder")
    for name in ("link", "folder", "nothing"):
        write_pictures(pictures := folder / name, images[:1])
        (pictures / "more").symlink_to(tmp_path / name)
        assert (
            service.get("/v1/folders", params={"path": f"{tmp_path}/{name}/{back}"}).status_code
            == 403
        )
        assert service.get("/v1/preview", params={"source": str(pictures)}).status_code == 403
    assert service.get("/v1/folders", params={"path": f"../{service.root.name}"}).status_code == 200
