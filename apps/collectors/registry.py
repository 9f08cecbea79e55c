"""Lists the kinds of source with their options, and turns a URL into a description or a probe."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from apps.collectors.model import BadSource, ExporterHistory, Option, PollFailed, SourceInfo, SourceKind
from apps.collectors.probe import Probe, masked
from apps.collectors.reading import Reader
from apps.collectors.target import SourceTarget, parse_target

__all__ = ["HISTORY_KINDS", "KINDS", "Probe", "describe", "open_probe", "read_history"]

# The settings that a source takes beside its URL. Keys and certificates are text, never paths.
TIMEOUT = Option("timeout_s", "Seconds that one poll may take, from 1 to 60. Default: 5.")
TLS_CA = Option("tls_ca", "The certificate of the authority to trust, as PEM text.", multiline=True)
TLS_CERT = Option("tls_cert", "A client certificate, as PEM text.", multiline=True)
TLS_KEY = Option("tls_key", "The client certificate's key, as PEM text.", secret=True, multiline=True)

DATABASE_OPTIONS = (
    Option("socket", "The path of a Unix socket, used in place of the host."),
    Option(
        "tls",
        "Default: verify-full with tls_ca, require with tls_cert, otherwise prefer. "
        "Only the verify modes check who answers.",
        choices=("disable", "prefer", "require", "verify-ca", "verify-full"),
    ),
    TLS_CA,
    TLS_CERT,
    TLS_KEY,
    TIMEOUT,
)
SSH_OPTIONS = (
    Option("private_key", "The key to log in with, as text.", secret=True, multiline=True),
    Option("passphrase", "The private key's passphrase, if it has one.", secret=True),
    Option("host_key", "The host's SHA256: fingerprint or public key. A test without it shows it."),
    TIMEOUT,
)
SNMP_OPTIONS = (
    Option(
        "oids",
        "Your own values, as NAME=OID, separated by commas. Add :counter32 or :counter64 for a rate.",
        multiline=True,
    ),
    TIMEOUT,
)
SNMP3_OPTIONS = (
    Option("auth_protocol", "Default: sha.", choices=("md5", "sha", "sha224", "sha256", "sha384", "sha512")),
    Option("auth_passphrase", "At least 8 characters. Default: the password in the URL.", secret=True),
    Option("priv_protocol", "Default: aes, with 128 bits.", choices=("des", "aes")),
    Option("priv_passphrase", "At least 8 characters. Without it nothing is encrypted.", secret=True),
    *SNMP_OPTIONS,
)
HTTP_OPTIONS = (TIMEOUT,)
HTTPS_OPTIONS = (TLS_CA, TLS_CERT, TLS_KEY, TIMEOUT)
PROMETHEUS_OPTIONS = (
    Option(
        "target",
        "This host's `instance` label, with or without its port; or several, separated by commas. "
        "Needed unless Prometheus has only one machine.",
    ),
)

KINDS = (
    SourceKind(
        "mysql",
        "MySQL, MariaDB or Percona",
        "mysql://benchhub:PASSWORD@db1:3306",
        "mysql.reader:MysqlReader",
        3306,
        DATABASE_OPTIONS,
        aliases=("mariadb",),
        is_database=True,
        has_slow_part=True,
    ),
    SourceKind(
        "postgresql",
        "PostgreSQL",
        "postgresql://benchhub:PASSWORD@db1:5432/postgres",
        "postgresql.reader:PostgresqlReader",
        5432,
        DATABASE_OPTIONS,
        aliases=("postgres",),
        is_database=True,
        has_slow_part=True,
    ),
    SourceKind("proc", "The worker's own machine", "proc://", "proc:ProcReader", has_slow_part=True),
    SourceKind(
        "ssh",
        "Linux over SSH",
        "ssh://benchhub@db1",
        "ssh.reader:SshReader",
        22,
        SSH_OPTIONS,
        has_slow_part=True,
    ),
    # net-snmp refreshes its values every 5 s.
    SourceKind(
        "snmp",
        "SNMP v2c",
        "snmp://COMMUNITY@db1:161",
        "snmp.reader:SnmpReader",
        161,
        SNMP_OPTIONS,
        user_is_secret=True,
        min_interval_s=10,
    ),
    SourceKind(
        "snmp3",
        "SNMP v3",
        "snmp3://benchhub@db1:161",
        "snmp.reader:SnmpReader",
        161,
        SNMP3_OPTIONS,
        min_interval_s=10,
    ),
    SourceKind(
        "node-exporter+http",
        "node_exporter",
        "node-exporter+http://db1:9100",
        "node_exporter:NodeExporterReader",
        9100,
        HTTP_OPTIONS,
    ),
    SourceKind(
        "node-exporter+https",
        "node_exporter over TLS",
        "node-exporter+https://db1:9100",
        "node_exporter:NodeExporterReader",
        9100,
        HTTPS_OPTIONS,
    ),
    SourceKind(
        "prometheus+http",
        "A Prometheus server",
        "prometheus+http://prometheus:9090?target=db1",
        "prometheus.reader:PrometheusReader",
        9090,
        (*PROMETHEUS_OPTIONS, *HTTP_OPTIONS),
        has_history=True,
    ),
    SourceKind(
        "prometheus+https",
        "A Prometheus server over TLS",
        "prometheus+https://prometheus:9090?target=db1",
        "prometheus.reader:PrometheusReader",
        9090,
        (*PROMETHEUS_OPTIONS, *HTTPS_OPTIONS),
        has_history=True,
    ),
    SourceKind(
        "recording", "A recorded example", "recording://", "recording:RecordingReader", has_slow_part=True
    ),
)
HISTORY_KINDS = tuple(kind.scheme for kind in KINDS if kind.has_history)


def describe(url: str, options: Mapping[str, str] | None = None) -> SourceInfo:
    """Checks the URL and the options without touching the network. Raises BadSource."""
    target = _target(url, options)
    _reader(target)
    kind = target.kind
    return SourceInfo(
        kind=kind.scheme,
        display_url=target.display_url,
        instance=(target.socket or str(target.port)) if kind.is_database else "",
        is_database=kind.is_database,
        is_local=kind.default_port is None or bool(target.socket),
        has_slow_part=kind.has_slow_part,
        min_interval_s=kind.min_interval_s,
        selection=tuple(target.options.get(name, "") for name in ("target", "oids")),
    )


def open_probe(
    url: str, options: Mapping[str, str] | None = None, memory: Mapping[str, Any] | None = None
) -> Probe:
    """Returns a probe, which carries on from another's `memory` if that is given.

    Leave it out after missed polls, or the first rates span them.
    """
    target = _target(url, options)
    return Probe(_reader(target), target.secrets, memory)


def read_history(url: str, options: Mapping[str, str], start_s: float, end_s: float) -> list[ExporterHistory]:
    """Returns a source's samples of a past span, or none unless it is of HISTORY_KINDS. Raises PollFailed."""
    from apps.collectors.prometheus import history

    target = _target(url, options)
    if not target.kind.has_history:
        return []
    try:
        return history.read_history(target, start_s, end_s)
    except PollFailed as error:
        failure = error
    raise PollFailed(failure.kind, masked(failure.detail, target.secrets), failure.remedy)


def _target(url: str, options: Mapping[str, str] | None) -> SourceTarget:
    scheme, separator, _ = url.strip().partition("://")
    for kind in KINDS:
        if separator and scheme.lower() in (kind.scheme, *kind.aliases):
            return parse_target(kind, url.strip(), options or {})
    raise BadSource(f"A source's URL begins with one of {', '.join(f'{kind.scheme}://' for kind in KINDS)}.")


def _reader(target: SourceTarget) -> Reader:
    module, name = target.kind.reader.split(":")
    reader: Reader = getattr(import_module(f"apps.collectors.{module}"), name)(target)
    return reader
