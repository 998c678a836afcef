import importlib.util

import pytest

from tests.outside import unavailable
from tests.servers.model import APIS, ModelServer


@pytest.fixture
def model():
    for package in ("openai", "anthropic"):
        if not importlib.util.find_spec(package):
            unavailable(f"the {package} SDK is not installed")
    with ModelServer() as server:
        yield server


@pytest.fixture(params=APIS)
def client(request, model):
    return model.client(request.param)
