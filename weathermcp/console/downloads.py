from collections.abc import Iterable
from itertools import chain

from django.http import StreamingHttpResponse


def csv_file(name: str, lines: Iterable[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chain(["\ufeff"], lines),  # The byte-order mark tells Excel that this is UTF-8.
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
