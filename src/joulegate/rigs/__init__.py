"""The rigs. Each supplies a device, a meter and a clock."""
