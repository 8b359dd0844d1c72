"""What an install puts on a user's path, from each kind of source."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.samples import MAN
from tests.servers import needs

ROOT = Path(__file__).parent.parent
FOLDERS = ("core", "lifebelt", "model", "service", "training")
SOURCES = (*FOLDERS, "pyproject.toml", "setup.py", "README.md", "LICENSE")
NO_COMPILER = {"CC": "no-compiler", "CXX": "no-compiler", "REQUIRE_CORE": ""}
pytestmark = pytest.mark.xdist_group("install")
USER = """
import sys
import model.features, service, training.run
import lifebelt, pandas
assert (model.features.OURS, service.OURS, training.run.OURS) == (1, 2, 3)
lifebelt.train(report="report.html").save("model.json")
loaded = lifebelt.load("model.json")
man = {"pclass": 3, "sex": "male"}
assert loaded.predict(man)["prediction"] == "died"
assert loaded.predict_frame(pandas.DataFrame([man]))["error"].isna().all()
assert loaded.evaluate(pandas.DataFrame([{**man, "Survived": 0}]))["rows"] == 1
from lifebelt.service.app import create_app
from lifebelt.service.settings import Settings
create_app(Settings())
files = [m.__file__ for name, m in sys.modules.items() if name.split(".")[0] == "lifebelt"]
assert all(file.startswith(sys.argv[1]) for file in files), files
"""


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    git = needs(shutil.which("git"), "git")
    clone = tmp_path_factory.mktemp("clone")
    run("cp", "-RP", *(ROOT / name for name in (*SOURCES, ".gitignore")), clone)
    run(git, "init", clone)
    run(git, "add", ".", cwd=clone)
    run(git, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "A", cwd=clone)
    # An sdist, and then its wheel.
    run(sys.executable, "-m", "build", "--no-isolation", cwd=clone, env=os.environ | NO_COMPILER)
    with tarfile.open(next(clone.glob("dist/*.tar.gz"))) as sdist:
        packed = {Path(name).name for name in sdist.getnames()}
    assert packed > {each.name for each in (ROOT / "core").iterdir()}
    [wheel] = clone.glob("dist/*.whl")
    return wheel, f"git+{clone.as_uri()}"


@pytest.mark.slow
def test_only_lifebelt_is_installed_and_it_works_beside_a_users_packages(sources, tmp_path):
    wheel, repository = sources
    site, home = tmp_path / "site", tmp_path / "home"
    install = ("install", "--no-deps", "--no-build-isolation", "--no-compile", "--target", site)
    run(sys.executable, "-m", "pip", *install, repository)
    assert {each.name.split("-")[0] for each in site.iterdir()} == {"bin", "lifebelt"}
    assert (site / "lifebelt/py.typed").exists()
    with zipfile.ZipFile(wheel) as archive:
        packed = {
            name: archive.read(name) for name in archive.namelist() if "dist-info" not in name
        }
    [core] = site.glob("lifebelt/model/trees/_core*.so")
    files = [each for each in site.glob("lifebelt/**/*") if each.is_file() and each != core]
    assert packed == {each.relative_to(site).as_posix(): each.read_bytes() for each in files}

    for number, name in enumerate(("model/features.py", "service.py", "training/run.py"), 1):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"OURS = {number}")
    run(sys.executable, "-c", USER, site, cwd=home, env={**os.environ, "PYTHONPATH": str(site)})


@pytest.mark.slow
def test_without_a_compiler_lightgbm_gives_the_same_answers(sources, tmp_path, model):
    with zipfile.ZipFile(sources[0]) as archive:
        archive.extractall(tmp_path / "site")
    model.save(tmp_path / "model.json")

    def lifebelt(*arguments):
        # -S and an explicit path keep an editable install's own core out of sight.
        path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
        main = "from lifebelt.cli.main import main; main()"
        command = (sys.executable, "-S", "-c", main, *arguments)
        return run(*command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})

    assert "no compiled core, so LightGBM scores" in lifebelt("--version")
    (tmp_path / "man.json").write_text(json.dumps([MAN]))
    lifebelt("predict", "man.json", "--explain", "changes", "--out", "out.json")
    [answer] = json.loads((tmp_path / "out.json").read_text())
    expected = model.predict(MAN, explain="changes")
    assert (answer["log_odds"], answer["changes"]) == (expected["log_odds"], expected["changes"])
