"""Telling that a file has changed, without reading it."""

import ctypes
import os
import sys
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """Changes whenever the file may."""

    inode: int  # catches another file under the same path: renaming a folder changes none of the times of its files
    size: int
    modified_ns: int
    changed_ns: int  # catches an edit that keeps the size and the date

    def __str__(self) -> str:
        return " ".join(map(str, self))


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, _change_time_ns(path, status))


if sys.platform == "win32":
    import _winapi
    from ctypes import wintypes

    _READ_ATTRIBUTES = 0x80  # and not the content, which OneDrive would first download
    _SHARED_WITH_ALL = 0x7
    _BASIC_INFO = 0  # the times of creation, access, writing and change, and then the attributes
    _TICKS_BEFORE_1970 = 116_444_736 * 10**9  # Windows counts ticks of 100 ns from 1601

    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.CreateFileW.restype = wintypes.HANDLE

    def _change_time_ns(path: Path, status: os.stat_result) -> int:
        """Here `st_ctime` is the time of creation, so the system is asked. If it cannot say, the date must do."""
        opened = _kernel32.CreateFileW(
            str(path), _READ_ATTRIBUTES, _SHARED_WITH_ALL, None, _winapi.OPEN_EXISTING, 0, None
        )
        handle, info = wintypes.HANDLE(opened), (ctypes.c_int64 * 5)()
        is_known = _kernel32.GetFileInformationByHandleEx(handle, _BASIC_INFO, info, ctypes.sizeof(info))
        _kernel32.CloseHandle(handle)
        return (info[3] - _TICKS_BEFORE_1970) * 100 if is_known and info[3] else status.st_mtime_ns

else:

    def _change_time_ns(path: Path, status: os.stat_result) -> int:
        return status.st_ctime_ns
