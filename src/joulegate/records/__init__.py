"""The data that flows from measurement to the gate and the reports, and its files."""
