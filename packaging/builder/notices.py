"""The notices of whatever PyInstaller really bundled, found from the files themselves."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

from builder.layout import FILES, REPOSITORY

_NOTICE_NAME = re.compile(r"(?i)(licen[cs]e|copying|notice|thirdpartynotices)(?!.*\.py[ci]?$)")
# Our own licence, the credits of the models and their data, and the console's typeface.
_OWN_PAPERS = ("LICENSE", "models/**/README.md", "models/**/LICENSE*", "agent/**/OFL.txt")

Section = tuple[str, str]


def notices_for(sources: Collection[str | Path]) -> str:
    """`sources` are the paths of the bundled modules and libraries on the building machine."""
    unclaimed = {_key(source) for source in sources}
    own = [file for pattern in _OWN_PAPERS for file in sorted(REPOSITORY.glob(pattern))]
    sections = [(f"Emberwatch: {f.relative_to(REPOSITORY).as_posix()}", _text(f)) for f in own]
    sections += [_python(), *_distributions(unclaimed), *_system_libraries(unclaimed)]
    body = "".join(f"\n{'=' * 78}\n{title}\n{'=' * 78}\n\n{text}\n" for title, text in sections)
    return _text(FILES / "notices-preface.txt") + body


def _python() -> Section:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    found = next(file for folder in folders for file in folder.glob("LICENSE*.txt"))
    return f"Python {sys.version.split()[0]}", _text(found)


def _distributions(unclaimed: set[str]) -> Iterator[Section]:
    for distribution in sorted(metadata.distributions(), key=lambda each: each.name.lower()):
        files = {_key(file.locate()): file for file in distribution.files or ()}
        # PyInstaller's loader is in every app.
        bundled = unclaimed & files.keys() or distribution.name.lower() == "pyinstaller"
        if bundled and distribution.name != "emberwatch":
            unclaimed -= files.keys()
            papers = [Path(file.locate()) for file in files.values() if _is_notice(file)]
            texts = dict.fromkeys(map(_text, papers)) or [_declared_licence(distribution)]
            yield f"{distribution.name} {distribution.version}", "\n\n".join(texts)


def _is_notice(file: metadata.PackagePath) -> bool:
    in_licences = file.parts[0].endswith(".dist-info") and "licenses" in file.parts
    return in_licences or bool(_NOTICE_NAME.match(file.name))


def _declared_licence(distribution: metadata.Distribution) -> str:
    """For a wheel that holds no licence file."""
    fields = ("License-Expression", "License", "Author", "Author-email", "Project-URL")
    facts = distribution.metadata
    lines = [f"{field}: {value}" for field in fields for value in facts.get_all(field, [])]
    lines += [line for line in facts.get_all("Classifier", []) if line.startswith("License")]
    if not any(line.startswith("License") for line in lines):
        raise SystemExit(f"{distribution.name} is bundled, and states no licence")
    return "\n".join(lines)


def _system_libraries(unclaimed: set[str]) -> Iterator[Section]:
    """Those that Python links to. Its own notice covers any that came inside its installer."""
    libraries = {path for path in unclaimed if re.search(r"\.(so[.\d]*|dll|dylib)$", path)}
    yield from _conda_packages(libraries)
    if shutil.which("dpkg-query"):
        yield from _debian_packages(libraries)


def _conda_packages(libraries: set[str]) -> Iterator[Section]:
    for record in sorted(Path(sys.base_prefix).glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        if libraries & {_key(Path(sys.base_prefix, name)) for name in package["files"]}:
            papers = Path(package.get("extracted_package_dir", ""), "info", "licenses").rglob("*")
            texts = [package["license"], *map(_text, filter(_is_plain_text, papers))]
            yield f"{package['name']} {package['version']}", "\n\n".join(texts)


def _is_plain_text(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() not in (".docx", ".rtf")


def _debian_packages(libraries: set[str]) -> Iterator[Section]:
    # dpkg may know a file by its path before /lib was merged into /usr.
    paths = [spelling for path in libraries for spelling in (path, path.removeprefix("/usr"))]
    owners = subprocess.run(["dpkg-query", "--search", *paths], capture_output=True, text=True)
    for name in sorted(set(re.findall(r"^([\w.+-]+):", owners.stdout, re.MULTILINE))):
        yield name, _text(Path("/usr/share/doc", name, "copyright"))


def _key(path: "str | os.PathLike[str]") -> str:
    return os.path.normcase(os.path.realpath(path))


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
