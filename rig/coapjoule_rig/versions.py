"""The software that a campaign records as having made it."""

import platform
from importlib.metadata import version

from coapjoule_analysis.raw_run import Facts

_PACKAGES = ("coapjoule", "numpy", "pandas", "pyarrow", "pyserial", "pyvisa", "pyvisa-py", "scipy")


def rig_versions() -> Facts:
    return {
        **{package: version(package) for package in _PACKAGES},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }
