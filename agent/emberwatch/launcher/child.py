"""One run of the agent, as the supervisor's child."""

import os
import subprocess
import threading
from collections import deque
from pathlib import Path
from typing import IO, cast

from emberwatch.autostart.program import own_command

_LINES_KEPT = 40


class AgentProcess:
    """Its last words are kept in memory, where a full disk cannot lose them."""

    def __init__(self, home: Path) -> None:
        self.process = subprocess.Popen(
            own_command("watch", "--no-browser"),
            stdin=subprocess.DEVNULL,
            # It would print the console's token.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={**os.environ, "EMBERWATCH_HOME": str(home)},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            text=True,
            errors="replace",
        )
        self.last_words: deque[str] = deque(maxlen=_LINES_KEPT)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def cause_of_end(self) -> str | None:
        """None while it runs."""
        code = self.process.poll()
        if code is None:
            return None
        self._reader.join(1)
        if code == 2 and self.last_words:
            return self.last_words[-1].removeprefix("emberwatch: ")
        return f"the agent ended with exit status {code}"

    def _read(self) -> None:
        with cast("IO[str]", self.process.stderr) as lines:
            for line in lines:
                if line.strip():
                    self.last_words.append(line.rstrip())
