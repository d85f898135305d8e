"""The records that leave a home: exports, backups and Snapshot v1."""
