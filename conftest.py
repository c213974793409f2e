# A rig's job runs the checked-out sources without installing them, so no entry point loads this.
pytest_plugins = ["joulegate.plugin"]
