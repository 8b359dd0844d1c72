"""The tests' environment, which is set here because libraries read it when they are imported."""

import os

# A developer's own settings must not reach the servers under test.
for name in list(os.environ):
    if name.startswith("LIFEBELT_"):
        del os.environ[name]

# The tests already run side by side, and spare threads would only spin. A test of work on several
# cores sets this itself.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["OMP_WAIT_POLICY"] = "passive"
# No test leaves this machine, and each `httpx.get` would spend 40 ms on loading certificates.
os.environ.pop("SSL_CERT_FILE", None)
os.environ["SSL_CERT_DIR"] = os.devnull
# Otherwise each process that a test starts would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
