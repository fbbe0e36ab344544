import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastpose.parallel import run_in_chunks


@given(st.integers(0, 300), st.integers(1, 5), st.integers(1, 40))
def test_chunks_cover_everything_once_in_order(count, threads, min_chunk):
    chunks = run_in_chunks(range, count, threads, min_chunk)
    assert [item for chunk in chunks for item in chunk] == list(range(count))
    assert len(chunks) == 1 or min(map(len, chunks)) >= min_chunk


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_in_chunks(lambda start, stop: 1 / start, 100, 2)
