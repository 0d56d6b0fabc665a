import os
import sys


def account_name() -> str:
    """The account that this process runs under. Unlike `getpass.getuser`, it believes no variable."""
    if sys.platform == "win32":
        return os.getlogin()
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container's user may have no name.
        return f"uid {os.getuid()}"
