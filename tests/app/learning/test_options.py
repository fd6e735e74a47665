import pytest

from neil import KnowledgeBase


@pytest.mark.parametrize("method", ["learn", "learn_forever"])
def test_a_misspelt_option_is_refused_before_anything_is_written(method, tmp_path):
    kb = KnowledgeBase(tmp_path / "kb")
    with pytest.raises(TypeError, match="'iteration'"):
        getattr(kb, method)(tmp_path, iteration=1)
    assert not kb.exists
