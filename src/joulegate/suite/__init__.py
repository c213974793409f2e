"""Measuring cells on a rig and judging them. It works without pytest."""
