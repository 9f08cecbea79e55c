"""The settings that are known to affect performance, and the causes of a gap that each can explain."""

import re
from collections.abc import Sequence
from functools import lru_cache

REDO_SIZE = "redo log size"  # which each version of InnoDB sets in another way

# Topics, and the names within each, stand in order of importance.
_TOPICS = {
    "cache": """innodb_buffer_pool_size shared_buffers rocksdb_block_cache_size tokudb_cache_size
        innodb_dedicated_server innodb_change_buffering innodb_page_size""",
    "durability": """innodb_flush_log_at_trx_commit synchronous_commit fsync rocksdb_flush_log_at_trx_commit
        innodb_doublewrite full_page_writes commit_delay innodb_doublewrite_pages""",
    "replication": """log_bin sync_binlog wsrep_on ndbcluster rpl_semi_sync_source_enabled
        synchronous_standby_names wal_level archive_mode binlog_format binlog_row_image gtid_mode
        binlog_group_commit_sync_delay binlog_commit_wait_count binlog_order_commits max_binlog_size
        wsrep_slave_threads wsrep_sync_wait wsrep_provider_options""",
    "checkpoints": """redo_log_size innodb_redo_log_capacity innodb_log_file_size innodb_log_files_in_group
        max_wal_size checkpoint_timeout checkpoint_completion_target innodb_log_buffer_size wal_buffers
        wal_log_hints""",
    "flushing": """innodb_io_capacity innodb_io_capacity_max innodb_adaptive_flushing
        innodb_max_dirty_pages_pct innodb_max_dirty_pages_pct_lwm innodb_page_cleaners innodb_lru_scan_depth
        innodb_flush_neighbors innodb_flush_sync innodb_empty_free_list_algorithm bgwriter_lru_maxpages
        bgwriter_delay checkpoint_flush_after vm.dirty_ratio vm.dirty_bytes vm.dirty_background_ratio
        vm.dirty_background_bytes""",
    "storage": """storage filesystem innodb_flush_method wal_sync_method io_method innodb_use_native_aio
        innodb_use_fdatasync innodb_log_file_buffering innodb_data_file_buffering innodb_read_io_threads
        innodb_write_io_threads effective_io_concurrency io_workers io_scheduler read_ahead_kb
        rocksdb_use_direct_reads""",
    "concurrency": """thread_handling thread_pool_size thread_pool_oversubscribe innodb_thread_concurrency
        transaction_isolation default_transaction_isolation innodb_snapshot_isolation
        innodb_buffer_pool_instances innodb_adaptive_hash_index innodb_adaptive_hash_index_parts
        innodb_spin_wait_delay innodb_sync_spin_loops innodb_log_writer_threads innodb_autoinc_lock_mode
        innodb_deadlock_detect table_open_cache table_open_cache_instances thread_cache_size""",
    "monitoring": """general_log log_statement performance_schema slow_query_log long_query_time
        log_min_duration_statement shared_preload_libraries pg_stat_statements.track track_io_timing
        innodb_monitor_enable userstat""",
    "encoding": """require_secure_transport ssl innodb_encrypt_tables default_table_encryption
        innodb_redo_log_encrypt wal_compression binlog_transaction_compression data_checksums
        innodb_checksum_algorithm character_set_server collation_server""",
    "queries": """default_storage_engine query_cache_type query_cache_size jit plan_cache_mode work_mem
        max_parallel_workers_per_gather random_page_cost effective_cache_size sort_buffer_size
        join_buffer_size tmp_table_size optimizer_switch""",
    "clean-up": """autovacuum autovacuum_naptime autovacuum_vacuum_scale_factor autovacuum_vacuum_cost_limit
        autovacuum_vacuum_cost_delay autovacuum_max_workers innodb_purge_threads innodb_max_purge_lag
        innodb_undo_log_truncate rocksdb_max_background_jobs""",
    "memory and CPU": """scaling_governor malloc_lib version_malloc_library huge_pages large_pages
        transparent_hugepage innodb_numa_interleave kernel.numa_balancing vm.swappiness""",
}
# For each cause of a gap: the topics and single settings that can explain it, in order of importance.
_RELEVANT = {
    "cpu-per-transaction": """general_log log_statement log_bin wsrep_on monitoring encoding scaling_governor
        malloc_lib version_malloc_library huge_pages large_pages default_storage_engine query_cache_type jit
        plan_cache_mode innodb_adaptive_hash_index innodb_buffer_pool_size shared_buffers optimizer_switch""",
    "io-per-transaction": """cache log_bin sync_binlog durability redo_log_size innodb_redo_log_capacity
        innodb_log_file_size innodb_log_files_in_group max_wal_size checkpoint_timeout wal_level wal_log_hints
        wal_compression binlog_format binlog_row_image innodb_flush_method innodb_io_capacity
        innodb_max_dirty_pages_pct innodb_max_dirty_pages_pct_lwm innodb_flush_neighbors general_log work_mem
        tmp_table_size""",
    "slower-storage": "storage innodb_flush_log_at_trx_commit synchronous_commit fsync sync_binlog",
    "contention": """concurrency query_cache_type innodb_flush_log_at_trx_commit synchronous_commit
        sync_binlog wsrep_on rpl_semi_sync_source_enabled synchronous_standby_names commit_delay
        binlog_group_commit_sync_delay binlog_commit_wait_count malloc_lib version_malloc_library
        innodb_numa_interleave kernel.numa_balancing""",
    "stalls": """redo_log_size innodb_redo_log_capacity innodb_log_file_size innodb_log_files_in_group
        max_wal_size checkpoint_timeout checkpoint_completion_target log_bin sync_binlog max_binlog_size
        innodb_buffer_pool_instances flushing clean-up wsrep_provider_options transparent_hugepage
        vm.swappiness""",
}
# What scripts and files of parameters call them.
_ALIASES = {
    "buffer_pool": "innodb_buffer_pool_size",
    "governor": "scaling_governor",
    "scheduler": "io_scheduler",
    "thp": "transparent_hugepage",
    "thp_setting": "transparent_hugepage",
    "fs": "filesystem",
}
_SECTION = re.compile(r"(?:mysqld|mariadbd?)[\w.-]*\.")

_TOPIC_OF = {name: topic for topic, names in _TOPICS.items() for name in names.split()}
_RANKS = {name: rank for rank, name in enumerate(_TOPIC_OF)}
_SETTINGS_BY_REASON = {
    reason: [name for word in words.split() for name in _TOPICS.get(word, word).split()]
    for reason, words in _RELEVANT.items()
}


@lru_cache(maxsize=4096)
def known_name(name: str) -> str:
    """Returns the setting's name in the table of topics, or "" if it is not there."""
    own = _SECTION.sub("", re.sub("[- ]", "_", name.lower()), count=1)
    return next((one for one in (own, f"innodb_{own}", _ALIASES.get(own, "")) if one in _TOPIC_OF), "")


def topic_of(name: str) -> str | None:
    return _TOPIC_OF.get(known_name(name))


def relevant_reasons(name: str, reasons: Sequence[str]) -> list[str]:
    return [reason for reason in reasons if known_name(name) in _SETTINGS_BY_REASON.get(reason, ())]


def rank_of(name: str, reason: str | None = None) -> int:
    """Returns the setting's rank, the most important lowest: overall, or among those relevant to `reason`."""
    return (
        _SETTINGS_BY_REASON[reason].index(known_name(name))
        if reason
        else _RANKS.get(known_name(name), len(_RANKS))
    )
