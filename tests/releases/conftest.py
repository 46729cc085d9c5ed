import pytest

from tests.releases.pinned import RELEASES


@pytest.fixture(params=RELEASES, ids=str)
def release(request):
    return request.param
