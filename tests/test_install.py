"""What an install puts on a user's path, from each kind of source."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.servers import needs

ROOT = Path(__file__).parent.parent
SOURCES = ("lifebelt", "model", "service", "training", "pyproject.toml", "README.md", "LICENSE")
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


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    git = needs(shutil.which("git"), "git")
    clone = tmp_path_factory.mktemp("clone")
    run("cp", "-RP", *(ROOT / name for name in (*SOURCES, ".gitignore")), clone)
    run(git, "init", clone)
    run(git, "add", ".", cwd=clone)
    run(git, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "A", cwd=clone)
    run(sys.executable, "-m", "build", "--no-isolation", cwd=clone)  # an sdist, then its wheel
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
    files = filter(Path.is_file, site.glob("lifebelt/**/*"))
    assert packed == {each.relative_to(site).as_posix(): each.read_bytes() for each in files}

    for number, name in enumerate(("model/features.py", "service.py", "training/run.py"), 1):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"OURS = {number}")
    run(sys.executable, "-c", USER, site, cwd=home, env={**os.environ, "PYTHONPATH": str(site)})
