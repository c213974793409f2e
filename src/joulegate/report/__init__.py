"""Runs as people and other tools read them. Reports read records and touch no hardware."""
