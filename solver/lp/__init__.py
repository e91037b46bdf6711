"""The linear program: row generation, the presolve with its simplex, and HiGHS."""
