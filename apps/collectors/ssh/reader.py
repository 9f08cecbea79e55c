"""Reads ssh:// sources: another machine's /proc. One shell stays open, and a poll costs it two greps."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable

import paramiko

from apps.collectors.deadline import Deadline
from apps.collectors.linux import procfs
from apps.collectors.linux.filesystems import MOUNTS_FILE, DiskUsage, add_filesystems, mounts_in, shown_paths
from apps.collectors.linux.servers import SERVER_STAT
from apps.collectors.model import BadSource, PollFailed
from apps.collectors.network import disconnected, open_socket
from apps.collectors.reading import RawReading
from apps.collectors.ssh.keys import fingerprint, load_private_key, pinned_keys
from apps.collectors.target import SourceTarget

END = b"\nbenchhub-end\n"
SERVER_PROCESSES = f"grep -sHE '{SERVER_STAT}' /proc/[0-9]*/stat"
# Marked as the lines of a file, like the rest of a reply.
DISK_FREE = "df -Pkl 2>/dev/null | sed 's|^|/proc/df:|'"
DISK_FREE_ROW = re.compile(r" \d+ +(\d+) +(\d+) +\S+ +(/.*)$", re.MULTILINE)
MAX_REPLY_BYTES = 8 * 1024 * 1024
# Paramiko logs a traceback for every failure, which the poll's own message already explains.
QUIET_LOG = logging.getLogger(f"{__name__}.transport")
QUIET_LOG.setLevel(logging.CRITICAL)


class SshReader:
    def __init__(self, target: SourceTarget) -> None:
        if not target.user or target.password or target.path or "private_key" not in target.options:
            raise BadSource("SSH logs in with a key: give ssh://USER@HOST and the option private_key.")
        self._target = target
        self._key = load_private_key(target.options["private_key"], target.options.get("passphrase"))
        self._pinned = pinned_keys(target.options.get("host_key", ""))
        self._transport: paramiko.Transport | None = None
        self._shell: paramiko.Channel | None = None
        self._page_bytes: int | None = None

    def read(self) -> RawReading:
        files = self._read_files(f"{_grep(procfs.FILES)}; {SERVER_PROCESSES}")
        return procfs.parse_files(files, self._page_bytes)

    def read_slow(self) -> RawReading:
        files = self._read_files(f"{_grep([*procfs.SLOW_FILES, MOUNTS_FILE])}; {DISK_FREE}")
        reading, shown = procfs.parse_slow_files(files), shown_paths(mounts_in(files.get(MOUNTS_FILE, "")))
        rows = DISK_FREE_ROW.findall(files.get("df", ""))
        usages = {
            path: DiskUsage(1024 * int(used), 1024 * int(free)) for used, free, path in rows if path in shown
        }
        add_filesystems(reading, usages)
        if shown and not usages:
            reading.leave_out("File systems", "`df -Pkl` lists none on this host.")
        return reading

    def close(self) -> None:
        transport, self._transport, self._shell = self._transport, None, None
        if transport:
            transport.close()

    def _read_files(self, command: str) -> dict[str, str]:
        target = self._target
        with Deadline(target.address, target.timeout_s) as deadline:
            try:
                if self._transport is None:
                    self._connect(deadline)
                reply = self._run(command, deadline)
            except (paramiko.SSHException, EOFError, OSError):
                raise disconnected(target) from None
        lines = defaultdict(list)
        for path, line in re.findall(r"^/proc/([^:\n]+):(.*)", reply, re.MULTILINE):
            lines[path].append(line)
        return {path: "\n".join(members) for path, members in lines.items()}

    def _connect(self, deadline: Deadline) -> None:
        target = self._target
        stream = open_socket(target, deadline)
        transport = self._transport = paramiko.Transport(stream)
        transport.set_log_channel(QUIET_LOG.name)
        transport.banner_timeout = transport.handshake_timeout = transport.auth_timeout = target.timeout_s
        deadline.watch(stream.fileno())
        self._prefer_pinned_types(transport)
        try:
            transport.start_client()
        except paramiko.SSHException:
            raise PollFailed("reply", f"{target.address} did not complete an SSH handshake.") from None
        self._check_host_key(transport.get_remote_server_key())
        try:
            transport.auth_publickey(target.user, self._key)
        except paramiko.AuthenticationException:
            if not transport.is_active():
                raise
            line = f"restrict {self._key.get_name()} {self._key.get_base64()} benchhub"
            raise PollFailed(
                "password",
                f"{target.address} rejected the key for {target.user}.",
                f"In that user's ~/.ssh/authorized_keys: {line}",
            ) from None
        self._shell = transport.open_session(timeout=deadline.remaining_s())
        self._shell.set_combine_stderr(True)
        self._shell.exec_command("sh")
        try:
            reply = self._run("export LC_ALL=C; echo; echo page $(getconf PAGESIZE)", deadline)
        except (EOFError, OSError):
            raise self._no_shell() from None
        page = re.search(r"^page (\d+)$", reply, re.MULTILINE)
        self._page_bytes = int(page[1]) if page else None

    def _no_shell(self) -> PollFailed:
        target = self._target
        return PollFailed(
            "privilege",
            f"{target.user} may log in to {target.address}, but not run sh.",
            "Give the account a shell, and its key no forced command.",
        )

    def _prefer_pinned_types(self, transport: paramiko.Transport) -> None:
        """Asks for the pinned key types first, since a host shows only the first type that it has."""
        pinned = set(self._pinned.values())
        security = transport.get_security_options()
        security.key_types = sorted(
            security.key_types,
            key=lambda kind: ("ssh-rsa" if kind.startswith("rsa-") else kind) not in pinned,
        )

    def _check_host_key(self, key: paramiko.PKey) -> None:
        offered = fingerprint(key.asbytes())
        if offered not in self._pinned:
            problem = "is not the one pinned" if self._pinned else "is not pinned yet"
            raise PollFailed(
                "host-key",
                f"The host key of {self._target.address} {problem}. It offered {key.get_name()} {offered}.",
                "On the host, run: for key in /etc/ssh/*.pub; do ssh-keygen -lf $key; done. "
                f"If that lists the same fingerprint, set the option host_key={offered}",
            )

    def _run(self, command: str, deadline: Deadline) -> str:
        assert self._shell
        self._shell.settimeout(deadline.remaining_s())
        self._shell.sendall(f"{command}; echo; echo {END.decode().strip()}\n".encode())
        reply = bytearray()
        while not reply.endswith(END):
            self._shell.settimeout(deadline.remaining_s())
            if not (received := self._shell.recv(65536)):
                raise EOFError
            reply += received
            if len(reply) > MAX_REPLY_BYTES:
                raise PollFailed(
                    "reply", f"{self._target.address} sent more than {MAX_REPLY_BYTES >> 20} MB."
                )
        return reply.decode(errors="replace")


def _grep(paths: Iterable[str]) -> str:
    return f"grep -sH '' {' '.join(f'/proc/{path}' for path in paths)}"
