"""Collects what a run records of its command and of this machine."""

import os
import platform
import re
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from apps.formats.passwords.masking import MASK, SECRET_NAME, mask
from apps.formats.tools import facts_of, tool_starting

SECRET_OPTION = re.compile(rf"[\w-]*{SECRET_NAME}", re.I)
VERSION_TIMEOUT_S = 5


def command_line(command: Sequence[str]) -> str:
    """Returns the command as text, with passwords masked.

    Each word is masked first, since only here is it known where a password ends.
    """
    return os.fsencode(mask(" ".join(map(_masked_word, command)))).decode(errors="replace")


def _masked_word(word: str) -> str:
    name, _, value = word.partition("=")
    if value and SECRET_OPTION.fullmatch(name):
        return f"{name}={MASK}"
    if word.startswith("-p") and shlex.quote(word) != word:  # no port needs quotes
        return f"-p{MASK}"
    return shlex.quote(mask(word) if " " in word else word)


def tool_version(command: Sequence[str]) -> str | None:
    """Returns the tool's version, if it is known to answer `--version` without doing anything else."""
    launch = facts_of(Path(command[0]).name).launch
    if launch and launch.answers_version:
        with suppress(OSError, subprocess.SubprocessError):
            asked = [command[0], "--version"]
            done = subprocess.run(
                asked, stdin=subprocess.DEVNULL, capture_output=True, timeout=VERSION_TIMEOUT_S
            )
            if found := re.search(rb"\d+\.\d[\w.+~-]{0,40}", done.stdout):
                return found[0].decode()
    return None


def interval_hint(command: Sequence[str]) -> str | None:
    """Returns a warning if the command lacks its tool's flag for progress lines."""
    tool = tool_starting(command)
    if not (tool and tool.launch and tool.launch.reporting):
        return None
    if re.search(f" (?:{tool.launch.reporting})", " ".join([*command, ""])):
        return None
    return f"Without {tool.launch.report_flag}, {tool.title} prints no progress, so stalls cannot be found."


def machine() -> dict[str, str]:
    """Returns this machine's name, kernel, CPUs and memory, under the names that telemetry uses."""
    facts = {"name": platform.node(), "kernel.osrelease": platform.release(), "cpu.count": os.cpu_count()}
    with suppress(OSError, ValueError):
        facts["mem.MemTotal"] = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            facts["cpu.model"] = model[1]
    return {name: " ".join(str(value).split())[:200] for name, value in facts.items() if value}
