import pytest


@pytest.fixture
def primary(upstreams):
    return upstreams["open_meteo_forecast"]


@pytest.fixture
def backup(upstreams):
    return upstreams["met_norway"]
