"""The collector for MySQL, MariaDB and Percona Server."""
