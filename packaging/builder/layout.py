"""Where a build reads and writes."""

import shutil
from dataclasses import dataclass
from pathlib import Path

PACKAGING = Path(__file__).absolute().parents[1]
REPOSITORY = PACKAGING.parent
FILES = PACKAGING / "files"
NOTICES = "THIRD-PARTY-NOTICES.txt"


@dataclass(frozen=True)
class Layout:
    work: Path
    out: Path

    @property
    def frozen(self) -> Path:
        return self.work / "frozen"

    @property
    def app(self) -> Path:
        return self.frozen / "emberwatch"

    @property
    def notices(self) -> Path:
        return self.app / "_internal" / NOTICES

    def empty_folder(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir(parents=True)
        return self.work / name

    def add_papers(self, folder: Path) -> None:
        """Where people will see them. Someone with no network needs the manual too."""
        shutil.copy(self.notices, folder)
        shutil.copy(REPOSITORY / "LICENSE", folder / "LICENSE.txt")
        shutil.copytree(REPOSITORY / "docs", folder / "docs", dirs_exist_ok=True)
