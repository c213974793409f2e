"""Joulegate's tests. `regression` is the suite that users run; the rest test Joulegate itself."""
