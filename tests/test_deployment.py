"""What the scripts in deploy/ cannot see: names that must agree between files."""

import re
import shutil
import subprocess
import tomllib
from ipaddress import ip_address
from pathlib import Path

import yaml

from lifebelt.service.settings import Settings
from tests.samples import MAN
from tests.servers import needs

ROOT = Path(__file__).parent.parent


def test_probes_and_the_service_name_a_port_and_a_route_that_exist(api):
    deployment, service = (
        yaml.safe_load((ROOT / "deploy/kubernetes" / name).read_text())
        for name in ("deployment.yaml", "service.yaml")
    )
    pod = deployment["spec"]["template"]["spec"]
    [container] = pod["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    environment = {
        v["name"].removeprefix("LIFEBELT_").lower(): v["value"] for v in container["env"]
    }
    settings = Settings(**environment)
    assert ports[service["spec"]["ports"][0]["targetPort"]] == settings.port
    for kind in ("startup", "readiness", "liveness"):
        probe = container[f"{kind}Probe"]["httpGet"]
        assert (ports[probe["port"]], api.get(probe["path"]).status_code) == (settings.port, 200)
    assert pod["terminationGracePeriodSeconds"] > settings.drain_seconds + settings.shutdown_timeout


def test_only_readiness_waits_for_a_damaged_model(make_api, tmp_path):
    deployment = yaml.safe_load((ROOT / "deploy/kubernetes/deployment.yaml").read_text())
    pod = deployment["spec"]["template"]["spec"]
    (tmp_path / "only.json").write_text("{")
    api = make_api(tmp_path)
    for kind, status in (("startup", 200), ("readiness", 503), ("liveness", 200)):
        assert (
            api.get(pod["containers"][0][f"{kind}Probe"]["httpGet"]["path"]).status_code == status
        )


def test_containers_own_the_folders_that_they_write():
    deployment = yaml.safe_load((ROOT / "deploy/kubernetes/deployment.yaml").read_text())
    security = deployment["spec"]["template"]["spec"]["securityContext"]
    assert security["fsGroup"] == security["runAsGroup"]
    workflow = yaml.safe_load((ROOT / ".github/workflows/ci.yml").read_text())
    assert workflow["jobs"]["checks"]["steps"][-1]["env"]["HOME"] == "/root"


def test_compose_publishes_the_images_port_and_waits_for_its_shutdown():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["lifebelt"]
    dockerfile = (ROOT / service["build"] / "Dockerfile").read_text()
    variables = re.findall(r"LIFEBELT_(\w+)=(\S+)", dockerfile)
    settings = Settings(**{name.lower(): value for name, value in variables})
    [(host, _, inner_port)] = (each.split(":") for each in service["ports"])
    assert ip_address(host).is_loopback and ip_address(settings.host).is_unspecified
    assert int(inner_port) == settings.port
    grace = int(service["stop_grace_period"].removesuffix("s"))
    assert grace > settings.drain_seconds + settings.shutdown_timeout
    # With a name and no such policy, compose would ask a registry for somebody else's image.
    assert "image" not in service or service["pull_policy"] in ("build", "never")


def test_the_lock_files_hold_the_dependencies_at_the_same_versions():
    serve, dev = (
        set((ROOT / "requirements" / f"{n}.txt").read_text().splitlines()) for n in ("serve", "dev")
    )
    pins = [{line.split()[0] for line in lock} for lock in (serve, dev)]
    assert pins[0] <= pins[1]
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+", pin) for pin in pins[1])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["dev"]]
    assert {re.match(r"[\w-]+", each)[0] for each in wanted} <= {
        pin.split("==")[0] for pin in pins[1]
    }


def test_the_alert_rules_pass_promtool_and_name_metrics_that_exist(api):
    folder = ROOT / "deploy/prometheus"
    promtool = needs(shutil.which("promtool"), "promtool, of Debian's prometheus package")
    subprocess.run([promtool, "test", "rules", "alerts.test.yaml"], cwd=folder, check=True)
    api.post("/predict", json=[MAN] * 100)
    scraped = api.get("/metrics").text
    subprocess.run([promtool, "check", "metrics"], input=scraped.encode(), check=True)
    used = set(re.findall(r"lifebelt_\w+", (folder / "alerts.yaml").read_text()))
    assert used <= set(re.findall(r"^lifebelt_\w+", scraped, re.MULTILINE))
