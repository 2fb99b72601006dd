"""Runs every code sample in the README and docs/, a page's in order and in one folder.

Only training is changed: shorten.py cuts it to a few updates of a small model.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import result

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PROGRAM = Path(shutil.which("reverie"))
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}

# What stands in for the programs that a sample calls.
STAND_INS = {
    "bin/reverie": f'exec "{sys.executable}" "{HERE}/shorten.py" "{PROGRAM}" "$@"',
    "bin/srun": 'shift 2; HYDRA_IFACE=lo UCX_TLS=self,sm FI_TCP_IFACE=lo exec mpiexec -n 2 "$@"',
    ".venv/bin/python": f'exec "{sys.executable}" "$@"',
    # `./dev test` is what runs this.
    "dev": 'case $1 in run) reverie "${@:2}";; exec) "${@:2}";; test) ;; *) exit 2;; esac',
}
USERS_FILES = {
    "sim.py": "import gymnasium\ndef make_arm(): return gymnasium.make('Pendulum-v1')",
    "table.csv": "joint_1,joint_2,x,y,left,right,trial\n1,2,3,4,.5,.6,a\n2,3,4,5,.1,.2,a\n",
}


def samples(page):
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```$", PAGES[page], re.M | re.S)


def shell(folder, script):
    env = os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}", "SLURM_NTASKS": "2"}
    env["KMP_BLOCKTIME"] = "0"  # Threads that spin would crawl on a busy machine.
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, script + done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A user's folder, with what the samples take for granted."""
    folder = tmp_path_factory.mktemp("home")
    for name, text in (
        USERS_FILES | {n: f"#!/bin/bash\n{s}\n" for n, s in STAND_INS.items()}
    ).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


def give_earlier_work(page, folder):
    code = "".join(text for _, text in samples(page))
    if "runs/swing" in code and 'out="runs/swing"' not in code:
        shell(folder, "reverie train Pendulum-v1 --preset quick --out runs/swing")
    if "runs/demos" in code and "--out runs/demos" not in code:
        shell(
            folder, "reverie train Pendulum-v1 --out old; reverie data record old --out runs/demos"
        )
    if "rllib-checkpoint" in code:
        from rllib_peer import build_learner

        build_learner("3", "box:1", model_size="nano").save_to_path(folder / "rllib-checkpoint")


@pytest.mark.parametrize("page", [p for p in sorted(PAGES) if samples(p) and p != "install.md"])
def test_the_samples_run(page, home, tmp_path):
    folder = shutil.copytree(home, tmp_path / "home", symlinks=True)
    code = dict.fromkeys(("text", "yaml", "sh", "python", "cmake", "cpp"), "")
    for language, text in samples(page):
        code[language] += text
    give_earlier_work(page, folder)

    if code["yaml"]:
        (folder / "mine.yaml").write_text(code["yaml"])
        reads_data = code["yaml"].startswith("data:")
        words = ["data", "inspect", "table.csv"] if reads_data else ["config"]
        result(*words, "--config", "mine.yaml", cwd=folder)
    shell(folder, code["sh"])
    if code["python"]:
        (folder / "sample.py").write_text(
            "import shorten; shorten.the_package()\n" + code["python"]
        )
        shell(folder, f'PYTHONPATH="{HERE}:$PYTHONPATH" python sample.py')
    if code["cpp"]:
        (folder / "CMakeLists.txt").write_text(code["cmake"])
        (folder / "main.cpp").write_text(code["cpp"])
        assert -1 <= float(build_and_run(folder, ".", "mine")) <= 1


def build_and_run(folder, source, command):
    """With the compiler and the flags of the library, which is installed and then moved."""
    build = PROGRAM.parents[1]
    cache = re.findall(
        r"^CMAKE_CXX_(?:COMPILER|FLAGS):\w+=.*", (build / "CMakeCache.txt").read_text(), re.M
    )
    options = " ".join(f'"-D{line}"' for line in [*cache, "CMAKE_PREFIX_PATH=$PWD/installed"])
    shell(folder, f'cmake --install "{build}" --prefix first && mv first installed')
    shell(
        folder,
        f'cmake -S "{source}" -B build -G Ninja {options} && ninja -C build',
    )
    return shell(folder, f"build/{command}")


def test_the_example_project_builds_against_an_installation(tmp_path):
    said = build_and_run(tmp_path, "installed/share/reverie/examples/cpp", "balance stop.updates=3")
    assert float(said.split()[-1]) >= 8
    assert "reverie 0." in shell(tmp_path, "installed/bin/reverie --version")


def test_the_installation_check_runs_each_of_its_samples():
    """That takes too long for every run of the tests."""
    script = (ROOT / "tests/install/check.sh").read_text()
    sections = PAGES["install.md"].split("\n## ")
    headings = [section.split("\n")[0] for section in sections if "```sh" in section]
    assert len(headings) == sum(language != "text" for language, _ in samples("install.md"))
    assert all(f'"{heading}"' in script for heading in headings)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = ROOT / ("" if page == "README.md" else "docs") / (target or page)
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
