import ast
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from fetchyard_migrations import revisions

ROOT = Path(__file__).parents[2]


def test_the_wheel_is_whole_when_built_from_dockers_context(tmp_path):
    context = tmp_path / "context"
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source, copy = ROOT / line[1:], context / line[1:]
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(source, copy)
    # Hatch leaves out whatever this names.
    shutil.copy(ROOT / ".gitignore", context)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=context, check=True)
    [wheel] = (context / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        [notice] = [archive.read(name).decode() for name in names if name.endswith("/licenses/NOTICE")]

    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    folders = [context / package for package in packages["packages"]]
    sources = {file.relative_to(top.parent).as_posix() for top in folders for file in top.rglob("*") if file.is_file()}
    assert {name for name in names if ".dist-info/" not in name} == sources
    for part in (
        f"fetchyard_migrations/versions/{revisions()[-1]}_",
        "fetchyard_migrations/script.py.mako",
        "fetchyard_api/dashboard/templates/",
        "fetchyard_api/dashboard/static/",
        "fetchyard_worker/extract/content_model.npz",
        "fetchyard_cli/demo_site/index.html",
        "fetchyard/py.typed",
        ".dist-info/licenses/LICENSE",
    ):
        assert any(part in name for name in names), part
    assert "This product includes software developed by UncleCode" in notice


def test_no_module_needs_unix_to_be_imported():
    """Looks at the code that runs on import, for the modules and names that Windows lacks."""
    modules = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
    names = {"SIGKILL", "SIGHUP", "SIGALRM", "SIGUSR1", "SIGSTOP", "AF_UNIX", "fork", "killpg", "setsid", "geteuid"}
    names |= {"getuid", "sched_getaffinity", "sysconf", "epoll", "poll", "O_NONBLOCK", "MSG_DONTWAIT", "TCP_QUICKACK"}

    def on_import(node):
        yield node
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        for child in [node.args] if is_function else ast.iter_child_nodes(node):
            yield from on_import(child)

    def needs_unix(node):
        if isinstance(node, ast.Import | ast.ImportFrom):
            return {getattr(node, "module", None), *(alias.name for alias in node.names)} & (modules | names)
        return isinstance(node, ast.Attribute) and node.attr in names

    files = list(ROOT.glob("[!.]*/fetchyard*/**/*.py"))
    assert len(files) > 100
    nodes = ((file, node) for file in files for node in on_import(ast.parse(file.read_text())))
    assert [f"{file}:{node.lineno}" for file, node in nodes if needs_unix(node)] == []
