"""Child processes: their trees, their output, and whether a run's are still alive.

Everything that differs between platforms is in `posix` and `windows`, which offer the same names as `native`.
"""

import os
import sys

if sys.platform == "win32":
    from . import windows as native
else:
    from . import posix as native

__all__ = ["native", "own_command"]


def own_command(module: str, *python_options: str) -> list[str]:
    """Runs `main` of one of duebook's modules in a new Python, which no file in its working directory can shadow."""
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    start = f"import sys; sys.path.append(sys.argv.pop(1)); from duebook.{module} import main; sys.exit(main())"
    return [native.PYTHON, "-P", *python_options, "-c", start, package_parent]
