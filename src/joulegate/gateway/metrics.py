"""What only a gateway rig measures."""

from joulegate.records.metrics import Metric

CLIENT_ENERGY = Metric(
    "client_energy_mj", "client energy", "mJ", waits_on_network=True, metered=True
)
