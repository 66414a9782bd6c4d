"""Sound files with a few faults, for fuzzing a reader past its first check."""

from hypothesis import strategies as st


@st.composite
def damaged(draw, content):
    content = bytearray(content)
    for _ in range(draw(st.integers(1, 3))):
        at, patch = draw(st.sampled_from(range(len(content)))), draw(st.binary(min_size=1, max_size=4))
        content[at : at + len(patch)] = patch
    return bytes(content)
