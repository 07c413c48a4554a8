"""What the host and both harnesses share. Runs on Python 3.8 and up, with NumPy and `carla` at most."""

import os
import pwd

CLIENT_PACKAGES = ("routekit", "executor_ue5", "leaderboard_ue4")  # ours that run beside a CARLA client

# Both CARLA clients crash on import without HOME, which a system service does not have.
if "HOME" not in os.environ:
    try:
        os.environ["HOME"] = pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:  # a user id with no account
        import tempfile

        os.environ["HOME"] = tempfile.mkdtemp(prefix="home-")
