from hypothesis import given
from hypothesis import strategies as st

from olclassify.discovery.passages import choose

PROSE = "The young frond rises from the rootstock tightly coiled, and unrolls as the spring advances. "


def test_passages_are_prose_from_all_parts_of_a_book():
    chapters = [f"CHAPTER {n}\n\n{PROSE * 3}Part {n}.\n\n{'Ferns, 12, 14. ' * 20}" for n in range(30)]
    chosen = choose("\n\n".join(chapters), 3)
    assert chosen == [f"{PROSE * 3}Part {n}." for n in (0, 10, 20)]


@given(st.lists(st.sampled_from([PROSE, "\n\n", "\n", "word " * 300, "x" * 2000, "Yes. "])), st.integers(0, 5))
def test_passages_are_bounded_and_are_the_books_own_words(parts, most):
    chosen = choose("".join(parts), most)
    assert len(chosen) <= most
    assert all(len(passage) <= 1200 and passage in " ".join("".join(parts).split()) for passage in chosen)
