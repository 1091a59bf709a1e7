"""A GPU's memory, shared between processes."""

import json
import os
import secrets
import zlib
from typing import Any

from sluice import _core
from sluice._array import Array
from sluice._device import Device, devices
from sluice._import import from_address

_MAGIC = b"sluice-ipc-1:"
_CHECKSUM_BYTES = 4
# Process numbers repeat across containers and hosts.
_TOKEN = secrets.token_hex(8)


def export_ipc(data: Any) -> bytes:
    """Return bytes with which another process of this machine opens an array on a GPU.

    Keep the `sluice.Array` alive until that process has let go of its own. It can reach the whole allocation around the
    array, such as a chunk of a pool.
    """
    if not isinstance(data, Array):
        raise TypeError("export a sluice.Array, and keep it alive: wrap the data with sluice.asarray first")
    if not data.device._has_cuda_streams:
        raise ValueError(f"only memory on a GPU can be shared, and the array is on {data.device}")
    memory, event, offset = data._export_to_processes() if data.size else (b"", b"", 0)
    fields = {
        "process": _this_process(),
        "gpu": data.device._bus_id,
        "memory": memory.hex(),
        "event": event.hex(),
        "offset": offset,
        "dtype": data._dtype,
        "shape": data.shape,
        "strides": data.strides,
        "readonly": data.readonly,
    }
    text = json.dumps(fields).encode()
    return _MAGIC + _checksum(text) + text


def open_ipc(handle: bytes) -> Array:
    """Open what another process has exported. Work on it waits for the work that was pending on it then."""
    checksum, text = handle[len(_MAGIC) :][:_CHECKSUM_BYTES], handle[len(_MAGIC) + _CHECKSUM_BYTES :]
    if not handle.startswith(_MAGIC) or checksum != _checksum(text):
        raise ValueError("the handle is damaged, or does not come from sluice.export_ipc")
    fields = json.loads(text)
    if fields["process"] == _this_process():
        raise ValueError("a process cannot open its own handle; use the array itself")
    device = next((gpu for gpu in devices() if gpu._has_cuda_streams and gpu._bus_id == fields["gpu"]), None)
    if device is None:
        raise _core.DeviceError(f"the handle is for the GPU at {fields['gpu']}, which this process does not see")
    whole = _open(device, fields) if fields["memory"] else None
    address = 0 if whole is None else whole.address + fields["offset"]
    layout = {key: fields[key] for key in ("shape", "dtype", "strides", "readonly")}
    return from_address(address, owner=whole, device=device, **layout)


def _open(device: Device, fields: dict[str, Any]) -> Array:
    try:
        return Array(_core.open_from_process(device, bytes.fromhex(fields["memory"]), bytes.fromhex(fields["event"])))
    except _core.DeviceError as error:
        raise _core.DeviceError(
            f"cannot open the handle; its process may have ended, or freed the array: {error}"
        ) from None


def _this_process() -> str:
    return f"{os.getpid()}-{_TOKEN}"


def _checksum(text: bytes) -> bytes:
    return zlib.crc32(text).to_bytes(_CHECKSUM_BYTES, "little")
