"""The virtual rig: the firmware core and real mbedTLS as counted WebAssembly."""
