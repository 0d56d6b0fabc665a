"""Starting a server on Windows, where a job object does what a process group does elsewhere."""

import ctypes
import sys
from contextlib import suppress

assert sys.platform == "win32"

import win32api  # noqa: E402
import win32con  # noqa: E402
import win32job  # noqa: E402

# On our console, a server would get the person's Ctrl+C and could draw over the interface. And a child that it
# started before it joined the job would stay outside.
CREATION_FLAGS: int = win32con.CREATE_NO_WINDOW | win32con.CREATE_SUSPENDED
PROCESS_SUSPEND_RESUME = 0x0800


def resume_in_job(pid: int) -> object:
    """Lets a suspended process run. It ends, with all that it starts, when the returned handle is dropped."""
    job = win32job.CreateJobObject(None, "")
    limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
    limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
    rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE | PROCESS_SUSPEND_RESUME
    process = win32api.OpenProcess(rights, False, pid)
    with suppress(win32api.error):  # A job that we are in may forbid it.
        win32job.AssignProcessToJobObject(job, process)
    # ResumeThread would need the handle of its first thread, which subprocess has closed.
    ctypes.WinDLL("ntdll").NtResumeProcess(ctypes.c_void_p(int(process)))
    return job
