"""pgbench 8 to 18: summaries, progress, and per-transaction and aggregate logs."""

from collections.abc import Mapping

from apps.formats.facts import Facts, Latencies, Launch, Secrets, last_number

# Its commands and functions, and the names in its built-in scripts.
_SCRIPT_WORDS = frozenset(
    r"""
    \set \setrandom \sleep \if \elif \else \endif \gset \aset \startpipeline \endpipeline \syncpipeline
    random random_exponential random_gaussian random_zipfian permute hash abs greatest least ms us s
    scale client_id pgbench_accounts pgbench_branches pgbench_history pgbench_tellers
    aid bid tid abalance bbalance tbalance delta mtime filler naccounts nbranches ntellers
    """.split()  # noqa: SIM905
)


def _implies_reports(options: Mapping[str, str], latency_ms: Mapping[str, float]) -> bool:
    """Whether the run had --progress.

    pgbench prints a deviation only under that, --rate or --latency-limit.
    """
    return "stddev" in latency_ms and options.keys().isdisjoint(("rate-limited", "latency-limit"))


FACTS = Facts(
    name="pgbench",
    title="pgbench",
    launch=Launch(
        program="pgbench",
        report_flag="--progress=1",
        reporting="--progress[= ]|-[A-Za-z]*P",
        concurrency_option="-[CnNSv]*c ?|--client[= ]",
        default_concurrency=1,
        length_s=lambda command: last_number("--time[= ]|-T ?", command),
        answers_version=True,
    ),
    secrets=Secrets(p_is_no_password=("pgbench",)),
    latencies=Latencies(
        printed_ms=0.001,
        for_histogram="with its -l log",
        for_percentile="with its -l log",
        for_statements="with -r",
    ),
    setup={"scale": None, "connect": "off", "protocol": "simple"},
    report_options=("progress",),
    implies_reports=_implies_reports,
    lost_reports="its progress lines are not in the file: pgbench writes them to standard error",
    digests_operations=False,
    path_words=("pgbench",),
    scripts="select[_-]only|simple[_-]update",
    name_ending=r"(?<=pgbench_log\.)\d+(?:\.\d+)?$",  # its process and thread
    script_words=_SCRIPT_WORDS,
    fatal="pgbench: (?:error|fatal)",
)
