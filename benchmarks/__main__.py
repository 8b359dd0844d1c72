"""`make bench`: every benchmark of speed and memory."""

import os
import platform
import shutil
import sys

from benchmarks import (
    commands,
    explanations,
    files,
    folder,
    frames,
    imported,
    scaling,
    scorers,
    servers,
    training,
    watching,
)

if not shutil.which("wrk"):
    sys.exit("The benchmark needs wrk. On Debian: apt install wrk")
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
servers.main()
watching.main()
folder.main()
scorers.main()
explanations.main()
frames.main()
scaling.main()
imported.main()
commands.main()
files.main()
training.main()
