"""Running a command, and reading the log or profile that it leaves."""
