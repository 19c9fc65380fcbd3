"""What the deployment files say to run, run here: only paths, hosts and ports become the test's.

.ci/check-deploy checks their syntax.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from tests.support.databases import write_lmdb
from tests.support.gpus import has_gpu
from tests.support.postgres import PASSWORD
from tests.support.programs import BIN, eventually
from tests.support.records import raw
from tests.support.reference import mean_file

CHECKOUT = Path(__file__).parents[1]
DEPLOY = CHECKOUT / "deploy"
TOKEN = "the-callers-token"


def read_image():
    """The variables and the commands of the stage that both targets start from."""
    text = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", "")
    stage = text.partition(" AS runtime\n")[2].partition("\nFROM ")[0]
    steps = dict(re.findall(r"^([A-Z]+) (.*)", stage, re.MULTILINE))
    entrypoint, command, health_check = (
        json.loads(steps[name][steps[name].index("[") :])
        for name in ("ENTRYPOINT", "CMD", "HEALTHCHECK")
    )
    if not shutil.which("tini"):
        entrypoint = entrypoint[entrypoint.index("--") + 1 :]
    variables = assignments(steps["ENV"].replace("$PATH", os.environ["PATH"]))
    return variables, entrypoint, command, health_check


def assignments(text):
    return dict(word.split("=", 1) for word in shlex.split(text, comments=True))


IMAGE_VARIABLES, ENTRYPOINT, DEFAULT_COMMAND, HEALTH_CHECK = read_image()


class Machine(ExitStack):
    """Runs commands with `folder` for their /, and a free port for 8000."""

    def __init__(self, folder, images):
        super().__init__()
        self.folder, self.expected = folder, mean_file(images)
        for name in ("data", "tmp", "opt/imgmean"):
            (folder / name).mkdir(parents=True)
        (folder / "opt/imgmean/bin").symlink_to(BIN)
        write_lmdb(folder / "data/train", map(raw, images))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.client = self.enter_context(
            httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=90, trust_env=False)
        )
        self._processes, self._log = [], folder / "log"

    def start(self, command, variables):
        with self._log.open("a") as log:
            process = self._spawn(command, variables, stdout=log, stderr=log)
        self._processes.append(process)
        self.callback(process.wait, 30)
        self.callback(process.terminate)

    def start_gpu_worker(self, command, variables):
        """Without a GPU, it must get as far as looking for one."""
        if has_gpu():
            return self.start(command, variables)
        process = self._spawn(command, variables, stderr=subprocess.PIPE, text=True)
        self.callback(process.terminate)
        assert "No usable GPU" in process.communicate(timeout=60)[1]
        return None

    def status_of(self, command, variables):
        return self._spawn(command, variables, stderr=subprocess.DEVNULL).wait(30)

    def wait_until_ready(self):
        def is_ready():
            assert all(each.poll() is None for each in self._processes), self._log.read_text()
            try:
                return self.client.get("/readyz").is_success
            except httpx.TransportError:
                return False

        eventually(is_ready, 60)

    def do_a_job(self, token, workers):
        self.wait_until_ready()
        assert self.client.get("/metrics").status_code == 401
        self.client.headers["Authorization"] = f"Bearer {token}"
        eventually(lambda: len(self.client.get("/v1/workers").json()["items"]) == workers, 60)
        request = {"source": "train", "output": "mean.binaryproto"}
        job = self.client.post("/v1/jobs?wait=60", json=request).json()
        assert job["status"] == "succeeded", job
        fetched = self.client.get(f"/v1/jobs/{job['id']}/files/mean.binaryproto").content
        assert fetched == (self.folder / "data/mean.binaryproto").read_bytes() == self.expected
        assert self.client.get("/metrics").is_success

    def goes_by(self, name):
        return self.client.get("/healthz", headers={"Host": f"{name}:8000"}).is_success

    def stop(self, grace_seconds):
        for process in self._processes:
            process.terminate()
        assert {process.wait(grace_seconds) for process in self._processes} == {0}

    def state_lies_in(self, volume):
        [results] = Path(self._mapped(volume)).rglob("results")
        return any(results.iterdir())

    def _spawn(self, command, variables, **settings):
        mapped = {name: self._mapped(value) for name, value in variables.items()}
        mapped["IMGMEAN_PORT"] = mapped.get("IMGMEAN_PORT", "8000").replace("8000", str(self.port))
        if mapped.get("IMGMEAN_HOST") == "0.0.0.0":
            mapped["IMGMEAN_HOST"] = "127.0.0.1"
        words = list(map(self._mapped, command))
        return subprocess.Popen(words, env=mapped, cwd=self.folder / "data", **settings)

    def _mapped(self, text):
        return re.sub(r"^(?=/(data|tmp|opt/imgmean|var/lib/imgmean)\b)", str(self.folder), text)


@pytest.fixture
def machine(tmp_path, images):
    with Machine(tmp_path, images) as machine:
        yield machine


def test_image_alone(machine):
    assert machine.status_of(HEALTH_CHECK, IMAGE_VARIABLES) == 1
    machine.start(ENTRYPOINT + DEFAULT_COMMAND, IMAGE_VARIABLES)
    machine.wait_until_ready()
    assert machine.status_of(HEALTH_CHECK, IMAGE_VARIABLES) == 0
    machine.do_a_job((machine.folder / "var/lib/imgmean/state/token").read_text().strip(), 1)
    machine.stop(grace_seconds=10)  # Docker's default


def compose_services(**given):
    def value(match):
        name, kind, default = match.groups()
        return given[name] if kind == "?" else given.get(name, default)

    text = re.sub(r"\$\{(\w+):([-?])(.*?)\}", value, (DEPLOY / "compose.yaml").read_text())
    return yaml.safe_load(text)["services"]


COMPOSE_SETTINGS = {"IMGMEAN_DATA": "/srv", "IMGMEAN_TOKEN": TOKEN, "POSTGRES_PASSWORD": PASSWORD}


@pytest.mark.parametrize("name", COMPOSE_SETTINGS)
def test_compose_has_no_default_for(name):
    with pytest.raises(KeyError, match=name):
        compose_services(**{key: value for key, value in COMPOSE_SETTINGS.items() if key != name})


def test_compose(machine, postgres):
    services = compose_services(**COMPOSE_SETTINGS)
    api, made = services["api"], services["postgres"]["environment"]
    place = f"@postgres:5432/{made['POSTGRES_DB']}"
    url = f"postgresql://{made['POSTGRES_USER']}:{made['POSTGRES_PASSWORD']}{place}"
    ours = urlsplit(postgres.new_database())

    def container(name):
        variables = IMAGE_VARIABLES | services[name]["environment"]
        assert variables["IMGMEAN_DATABASE_URL"] == url
        assert services[name]["volumes"] == api["volumes"]
        variables["IMGMEAN_DATABASE_URL"] = url.replace(place, f"@127.0.0.1:{ours.port}{ours.path}")
        return ENTRYPOINT + services[name]["command"], variables

    machine.start(*container("api"))
    machine.start(*container("worker"))
    machine.start_gpu_worker(*container("gpu-worker"))
    machine.do_a_job(TOKEN, workers=1 + has_gpu())
    assert machine.goes_by("api")
    assert not machine.goes_by("elsewhere")
    state, data = api["volumes"]
    assert machine.state_lies_in(state.partition(":")[2])
    assert data["target"] == IMAGE_VARIABLES["IMGMEAN_ROOT"]
    published = [port for service in services.values() for port in service.get("ports", [])]
    assert published == [f"127.0.0.1:8000:{IMAGE_VARIABLES['IMGMEAN_PORT']}"]

    assert machine.status_of(HEALTH_CHECK, container("api")[1]) == 0
    postgres.stop()
    try:
        assert machine.status_of(HEALTH_CHECK, container("api")[1]) == 1
    finally:
        postgres.start()
    machine.wait_until_ready()
    machine.stop(int(api["stop_grace_period"].removesuffix("s")))


def test_kubernetes(machine, postgres):
    def read(name):
        return list(yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text()))

    [kustomization] = read("kustomization.yaml")
    namespace = kustomization["namespace"]
    objects = [each for name in kustomization["resources"] for each in read(name)]
    deployments = {
        each["metadata"]["name"]: each for each in objects if each["kind"] == "Deployment"
    }
    [service] = (each for each in objects if each["kind"] == "Service")
    name = service["metadata"]["name"]
    pod = read(kustomization["patches"][0]["path"])[0]["spec"]["template"]["spec"]
    [common] = pod["containers"]
    # The keys that the manual says to give the Secret.
    given = {"token": TOKEN, "database-url": postgres.new_database()}

    def spec(deployment):
        [own] = deployments[deployment]["spec"]["template"]["spec"]["containers"]
        assert own["name"] == common["name"]
        return own

    def container(deployment):
        variables = dict(IMAGE_VARIABLES)
        if pod.get("enableServiceLinks", True):
            variables[f"{name.upper()}_PORT"] = "tcp://127.0.0.1:8000"
        for each in common["env"] + spec(deployment).get("env", []):
            match each:
                case {"valueFrom": {"secretKeyRef": {"key": key}}}:
                    value = given[key]
                case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}:
                    value = namespace
                case _:
                    value = re.sub(r"\$\((\w+)\)", lambda used: variables[used[1]], each["value"])
            variables[each["name"]] = value
        return ENTRYPOINT + spec(deployment)["args"], variables

    machine.start(*container("imgmean-api"))
    machine.start(*container("imgmean-worker"))
    machine.start_gpu_worker(*container("imgmean-gpu-worker"))
    machine.wait_until_ready()
    api = spec("imgmean-api")
    [port] = api["ports"]
    assert port["containerPort"] == int(IMAGE_VARIABLES["IMGMEAN_PORT"])
    assert service["spec"]["ports"][0]["targetPort"] == port["name"]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert api[probe]["httpGet"]["port"] == port["name"]
        assert machine.client.get(api[probe]["httpGet"]["path"]).is_success  # with no token
    machine.do_a_job(TOKEN, workers=1 + has_gpu())
    assert machine.goes_by(name)
    assert machine.goes_by(f"{name}.{namespace}.svc.cluster.local")
    mounts = {mount["name"]: mount["mountPath"] for mount in common["volumeMounts"]}
    assert machine.state_lies_in(mounts["state"])
    assert mounts["data"] == IMAGE_VARIABLES["IMGMEAN_ROOT"]
    machine.stop(pod["terminationGracePeriodSeconds"])


def unit(name, **uncommented):
    """Its command, its variables and its last word on each setting."""
    folder = DEPLOY / "systemd"
    files = folder / f"{name}.service", folder / "imgmean-.service.d/common.conf"
    text = "".join(file.read_text() for file in files).replace("%i", "0")
    lines = re.findall(r"^(\w+)=(.*)", text, re.MULTILINE)
    settings = dict(lines)
    variables = assignments(" ".join(value for key, value in lines if key == "Environment"))
    environment_file = (folder / Path(settings["EnvironmentFile"]).name).read_text()
    assert all(f"\n#{key}=" in environment_file for key in uncommented)
    variables |= assignments(environment_file) | uncommented
    assert settings["ReadWritePaths"].split() == variables["IMGMEAN_ROOT"].split(":")
    assert variables["IMGMEAN_STATE"] == f"/var/lib/{settings['StateDirectory']}"
    return shlex.split(settings["ExecStart"]), variables, settings


@pytest.mark.parametrize("has_workers", [False, True], ids=["alone", "with workers"])
def test_systemd(machine, has_workers, request):
    uncommented = {}
    if has_workers:
        url = request.getfixturevalue("postgres").new_database()
        uncommented = {"IMGMEAN_NO_WORKER": "true", "IMGMEAN_DATABASE_URL": url}
    command, variables, settings = unit("imgmean-serve", **uncommented)
    machine.start(command, variables)
    if has_workers:
        machine.start(*unit("imgmean-worker", **uncommented)[:2])
        machine.start_gpu_worker(*unit("imgmean-gpu-worker@", **uncommented)[:2])
    machine.wait_until_ready()
    token = (machine.folder / "var/lib/imgmean/token").read_text().strip()
    machine.do_a_job(token, workers=1 + (has_workers and has_gpu()))
    machine.stop(int(settings["TimeoutStopSec"]))
