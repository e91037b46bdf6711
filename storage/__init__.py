"""Everything that touches a disk, SQL or Redis."""
