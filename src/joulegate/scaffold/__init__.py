"""Taking Joulegate elsewhere: into a user's project, and onto a rig's host."""
