"""The schema of each database. Migrations are literal text: append one, never edit one."""
