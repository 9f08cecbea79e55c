"""How much one upload may hold. Every limit is well above real use."""

from dataclasses import dataclass

MIB = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int = 4096 * MIB
    # Logs shrink 5 to 50 times. A bomb shows itself by its ratio long before it reaches the size above.
    expansion_ratio: int = 500
    expansion_free_bytes: int = 64 * MIB
    files: int = 20_000
    nesting: int = 3
    line_bytes: int = 16 * MIB
    table_bytes: int = 64 * MIB
    table_columns: int = 2_000
    configuration_bytes: int = 4 * MIB
    runs: int = 50_000
    labels_per_run: int = 64
    label_key_chars: int = 64
    name_chars: int = 200  # a variant, a workload or a label's value
    path_chars: int = 1_000
    concurrency: int = 10_000_000


DEFAULT_LIMITS = Limits()
