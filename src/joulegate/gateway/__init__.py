"""A plug-in for Linux gateways: nginx and Apache under load, as a rig, its cells and a study."""
