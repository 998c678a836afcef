"""Real models for tests: downloaded as safetensors, and converted once, without torch."""

import importlib.util
import json
import os
import tempfile
from pathlib import Path

from tests.outside import unavailable


def needs(*packages):
    for package in packages:
        if not importlib.util.find_spec(package):
            unavailable(f"{package} is not installed")


def converted(repository, files, write):
    """The cached folder that `write(source, target)` has filled from these files of a Hugging Face repository."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cypherguard-tests")
    if (folder := cache / repository.replace("/", "--")).is_dir():
        return folder
    needs("huggingface_hub", "numpy")
    from huggingface_hub import hf_hub_download

    try:
        paths = [Path(hf_hub_download(repository, name)) for name in files]
    except OSError as error:
        unavailable(f"{repository} cannot be downloaded: {error}")
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:  # an interrupted run leaves nothing that looks finished
        (target := Path(scratch, "model")).mkdir()
        write(paths[0].parent, target)
        target.rename(folder)
    return folder


def tensors(path):
    """Each floating-point tensor of a safetensors file as float32. That library cannot give numpy a bfloat16."""
    import numpy

    data = numpy.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if entry.get("dtype") in ("F32", "BF16"):
            raw = numpy.array(data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]])
            bits = raw if entry["dtype"] == "F32" else raw.view("<u2").astype("<u4") << 16
            yield name, bits.view("<f4").reshape(entry["shape"])
