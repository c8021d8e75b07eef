"""Running what the docs show."""

import os
import re
import signal
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from servers import free_port

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page):
    """The language, the file that the text before it says to write, and the content."""
    pattern = r"(?:(?:Write|Replace) `([^`]+)`:\n\n)?```(\w*)\n(.*?)```"
    found = re.findall(pattern, page.read_text("utf-8"), re.S)
    return [(language, file, text) for file, language, text in found]


def new_environment():
    """For a shell: a new one that borrows this one's packages, since tests have no network."""
    venv.create("env")
    paths = sysconfig.get_paths(scheme="venv", vars={"base": os.path.abspath("env")})
    lines = [f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages()]
    Path(paths["purelib"], "borrowed.pth").write_text("".join(lines))
    python = Path(paths["scripts"], "python")
    offline = "--no-index --no-deps --no-build-isolation"
    for name, command in (
        ("reid", f'"{python}" -m reid_plugins "$@"'),
        ("pip", f'"{sys.executable}" -m pip --python "{python}" "$@" --quiet {offline}'),
    ):
        python.with_name(name).write_text(f"#!/bin/sh\nexec {command}\n")
        python.with_name(name).chmod(0o700)
    return os.environ | {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "no_proxy": "*",
    }


def shell(script, environment):
    """All that it printed. Any command that fails ends it."""
    with open("output.txt", "w") as output:
        options = {
            "stdout": output,
            "stderr": output,
            "env": environment,
            "start_new_session": True,
        }
        process = subprocess.Popen(["bash", "-ec", f"trap 'kill 0' ERR\n{script}"], **options)
        try:
            status = process.wait(900)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    printed = Path("output.txt").read_text()
    assert status == 0, printed
    return printed


def follow(page, environment):
    """Does what a tutorial says, in order."""
    steps = [
        f"cat > {file} <<'END'\n{text}END\n" if file else text
        for language, file, text in blocks(page)
        if file or language == "sh"
    ]
    return shell("".join(steps).replace("8000", str(free_port())), environment)
