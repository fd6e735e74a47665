import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil.graph.datasets.file_names import match_files
from neil.ontology import LabelledPhoto


def match(files, names):
    matches = match_files(files, [LabelledPhoto(name, 1, 1, ()) for name in names])
    return {file: photo.name for file, photo in matches.photos.items()}, matches.doubts


@pytest.mark.parametrize(
    ("files", "names", "matched"),
    [
        (["a.jpg", "A.jpg"], ["A.jpg", "a.jpg"], {"a.jpg": "a.jpg", "A.jpg": "A.jpg"}),
        (["A.JPG"], ["x/a.jpg", "a.jpg"], {"A.JPG": "a.jpg"}),
        (["a.jpg", "x/a.jpg"], ["x/a.jpg"], {"x/a.jpg": "x/a.jpg"}),
        (["z/x/a.jpg"], ["a.jpg", "x/a.jpg"], {"z/x/a.jpg": "x/a.jpg"}),
        (["cafe\u0301.jpg"] * 2, ["caf\u00e9.jpg"], {"cafe\u0301.jpg": "caf\u00e9.jpg"}),
    ],
)
def test_the_surest_match_wins(files, names, matched):
    assert match(files, names) == (matched, [])


paths = st.lists(st.lists(st.sampled_from("aAb"), min_size=1, max_size=3).map("/".join), unique=True)


@given(paths, paths)
def test_no_photo_is_matched_twice_and_order_plays_no_part(files, names):
    matched, _ = match(files, names)
    assert len(set(matched.values())) == len(matched)
    assert all(matched[file] == file for file in files if file in names)
    assert match(files[::-1], names[::-1])[0] == matched
