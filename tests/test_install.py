"""What an install puts on a user's path, from each kind of source."""

import os
import shutil
import subprocess
import sys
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
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "--sdist", cwd=clone)
    [wheel], [sdist] = (clone.glob(f"dist/*.{ending}") for ending in ("whl", "gz"))
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_only_lifebelt_is_installed_and_it_works_beside_a_users_packages(sources, kind, tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    install = ("install", "--no-deps", "--no-build-isolation", "--target", site)
    run(sys.executable, "-m", "pip", *install, sources[kind])
    assert {each.name.split("-")[0] for each in site.iterdir()} == {"bin", "lifebelt"}
    assert (site / "lifebelt/py.typed").exists()

    for number, name in enumerate(("model/features.py", "service.py", "training/run.py"), 1):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"OURS = {number}")
    run(sys.executable, "-c", USER, site, cwd=home, env={**os.environ, "PYTHONPATH": str(site)})
