"""Runs every code sample in the README and the manual, each page's in order and in one folder.

Tutorials run as they are. On other pages, shorten.py cuts training to a few updates.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import reference

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PROGRAM = Path(shutil.which("reverie"))
PAGES = {
    str(page.relative_to(ROOT)): page.read_text()
    for page in sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")])
}
TUTORIALS = [page for page in PAGES if page.startswith("docs/tutorials/")]
INSTALL = "docs/install.md"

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
    """The language, the file name if there is one, and the text of each code block."""
    return re.findall(r'^ *```(\w*)(?: title="(.*?)")?\n(.*?)^ *```$', PAGES[page], re.M | re.S)


def commands(page):
    return [text for language, _, text in samples(page) if language != "text"]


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
    code = "".join(commands(page))
    if "runs/swing" in code and not re.search(r'out[= ]"?runs/swing', code):
        shell(folder, "reverie train Pendulum-v1 --preset quick --out runs/swing")
    if "runs/demos" in code and "--out runs/demos" not in code:
        shell(
            folder, "reverie train Pendulum-v1 --out old; reverie data record old --out runs/demos"
        )
    if "rllib-checkpoint" in code:
        from rllib_peer import build_learner

        build_learner("3", "box:1", model_size="nano").save_to_path(folder / "rllib-checkpoint")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if commands(p) and p not in (INSTALL, *TUTORIALS)]
)
def test_the_samples_run(page, home, tmp_path):
    folder = shutil.copytree(home, tmp_path / "home", symlinks=True)
    code = dict.fromkeys(("text", "sh", "python"), "")
    for language, file, text in samples(page):
        if file:
            (folder / file).write_text(text)
        else:
            code[language] += text
    give_earlier_work(page, folder)

    shell(folder, code["sh"])
    if code["python"]:
        (folder / "sample.py").write_text(
            "import shorten; shorten.the_package()\n" + code["python"]
        )
        shell(folder, f'PYTHONPATH="{HERE}:$PYTHONPATH" python sample.py')
    if (folder / "main.cpp").exists():
        assert -1 <= float(build_and_run(folder, ".", "mine")) <= 1


def without_numbers(line):
    """Also without what else differs between machines, such as plurals and units of time."""
    line = re.sub(r" \(best\)| with sampled actions|s\b|\d+ min ", "", line)
    return " ".join(re.sub(r"-?\d[\d,.]*(e[+-]\d+)?", "N", line).split())


# What each tutorial promises of its evaluations, in order: a line's label, and its least value.
PROMISES = {
    "first-agent": ("mean return", [-250]),
    "your-environment": ("success", [0.9, 0.9]),
    "from-demonstrations": ("mean return", [-250, -350, -350]),
}


@pytest.mark.parametrize("page", TUTORIALS)
def test_a_tutorial_prints_what_it_shows(page, tmp_path):
    evaluations = printed = ""
    for language, file, text in samples(page):
        if file:
            (tmp_path / file).write_text(text)
        elif language == "sh":
            printed = shell(tmp_path, f"exec 2>&1\n{text}").replace(str(tmp_path), "/home/you")
            if "runs/sparse" in text:  # The tutorial shows this run as a failure.
                assert "The last evaluation's return was 0.\n" in printed
            evaluations += printed if text.startswith("reverie eval") else ""
        else:
            shown = {without_numbers(line) for line in text.splitlines() if line != "…"}
            assert shown <= set(map(without_numbers, printed.splitlines())), printed
    label, least = PROMISES[Path(page).stem]
    scores = re.findall(rf"^{label}\D*?(-?[\d.]+)", evaluations, re.M)
    assert all(float(score) >= bar for score, bar in zip(scores, least, strict=True)), evaluations


def build_and_run(folder, source, command):
    """With the compiler and the flags of the library, which is installed and then moved."""
    build = PROGRAM.parents[1]
    entry = r"^CMAKE_(?:CXX_COMPILER|CXX_FLAGS|EXE_LINKER_FLAGS):\w+=.*"
    cache = re.findall(entry, (build / "CMakeCache.txt").read_text(), re.M)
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
    sections = PAGES[INSTALL].split("\n## ")
    headings = [section.split("\n")[0] for section in sections if "```sh" in section]
    assert len(headings) == len(commands(INSTALL))
    assert all(f'"{heading}"' in script for heading in headings)


def test_the_reference_is_current():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "run ./dev docs"


def test_the_site_builds_without_a_broken_link(tmp_path):
    shell(ROOT, f'mkdocs build --site-dir "{tmp_path}"')
    assert "Troubleshooting" in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize("page", ["README.md", "CHANGELOG.md"])
def test_links_from_outside_the_site_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = ROOT / (target or page)
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_picture_is_shown():
    everything = "".join(PAGES.values())
    assert [p.name for p in ROOT.glob("docs/pictures/*") if f"/{p.name})" not in everything] == []
