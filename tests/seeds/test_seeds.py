import csv
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neil.ontology import InvalidInputError, Kind, Term, name_key, tables
from neil.seeds import read_seed_folders, read_vocabulary, starter_vocabulary

CLEAN = "name,kind,synonyms\ncar,object,automobile|motorcar\ncafé,scene,\nred,attribute,\n"
TERMS = [Term("car", Kind.OBJECT, ("automobile", "motorcar")), Term("café", Kind.SCENE), Term("red", Kind.ATTRIBUTE)]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "words.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_vocabulary(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("|", "; "),
        CLEAN.replace("automobile|motorcar", '"automobile, motorcar"'),
        CLEAN.replace("name,kind", "Name,KIND").replace("scene", "Scenes"),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        "My words, second draft\n\n" + CLEAN,
        CLEAN + CLEAN,
        "notes,synonyms,kind,name\nfast,automobile,object,car\n,,scene,café\n,,attribute,red\n,motorcar,object,CAR",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == TERMS


@pytest.mark.parametrize(
    "text",
    [
        "car\nrace car\n",
        "# fast, mostly\ncar\nrace car",
        "\ufeffcar\r\n\r\n race  car ",
        "Name\ncar\nrace car",
        'car,\n"race car",',
        "car;\nrace car;",
    ],
)
def test_a_plain_list_names_objects(read, text):
    assert read(text) == [Term("car"), Term("race car")]


def test_one_name_may_be_of_two_kinds(read):
    assert read("name,kind\norange,object\norange,attribute") == [Term("orange"), Term("orange", Kind.ATTRIBUTE)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no names"),
        ("name,kind\n", "holds no names"),
        ("name,kind\n\ncar,thing", 'line 3: "thing" is not a kind'),
        ("name,kind\ncar,", 'line 2: the column "kind" is empty'),
        ("name,kind\n,scene", 'line 2: the column "name" is empty'),
        ("name,kind,kind\ncar,object,scene", 'two columns are called "kind"'),
        ("name,type\nraceway,scene", 'the column "type" is not known. The columns are name, kind'),
        ("car,object\nname,kind\nvan,object", "line 2: the header has rows above it"),
        ("car\nname\nvan", "line 2: the header has rows above it"),
        ("car,object\nraceway,scene", "line 1: this row has several cells"),
        ("car\tobject\nraceway\tscene", "line 1: this row has several cells"),
        ("name,kind,synonyms\ncar,object,auto,motorcar", 'line 2: "motorcar" is in no column'),
        ('name,kind,synonyms\ncar,object,"auto\nvan,object,', "line 2: a quote is not closed"),
        ("car\n" + "x" * 201, "line 2: The name"),
        ("car\nv\x01n", "line 2: The name"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_vocabulary_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InvalidInputError, match=re.escape(cause)):
        read(content)


def test_a_missing_or_oversized_file_is_refused(read, tmp_path):
    with pytest.raises(InvalidInputError, match="Cannot read"):
        read_vocabulary(tmp_path / "absent.csv")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_TABLE_BYTES + 1)
    with pytest.raises(InvalidInputError, match="the limit"):
        read_vocabulary(tmp_path / "huge.csv")


@given(
    st.lists(
        st.builds(Term, st.text("abé猫 ,;|\"'", min_size=1).filter(str.strip), st.sampled_from(Kind)),
        min_size=1,
        unique_by=lambda term: name_key(term.name),
    ),
    st.sampled_from(tables.SEPARATORS),
)
def test_what_a_csv_writer_wrote_is_read_back(terms, separator):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "words.csv")
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([("name", "kind"), *((t.name, t.kind) for t in terms)])
        assert read_vocabulary(path) == terms


def test_the_starter_is_broad_and_no_word_means_two_things_of_a_kind():
    terms = starter_vocabulary()
    sizes = Counter(term.kind for term in terms)
    assert sizes[Kind.OBJECT] >= 400
    assert sizes[Kind.SCENE] >= 120
    assert sizes[Kind.ATTRIBUTE] >= 80
    words = [(term.kind, word) for term in terms for word in (term.name, *term.synonyms)]
    assert len(words) == len(set(words))
    assert all(word == name_key(word) for _, word in words)
    assert {(Kind.OBJECT, "wheel"), (Kind.SCENE, "raceway"), (Kind.ATTRIBUTE, "narrow")} <= set(words)


def seeds_in(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).mkdir() if path.endswith("/") else (folder / path).touch()
    return read_seed_folders(folder)


def test_seed_folders_state_their_kind_by_suffix_or_group(tmp_path):
    ignored = [".git/config", "__MACOSX/car/1.jpg", "notes.txt", "objects/", "Scenes/.cache/1.jpg"]
    used = ["Scenes/bus depot/1.jpg", "car/front/1.jpg", "s00.Scene/1.jpg", "st. bernard/1.jpg"]
    assert [(seed.name, seed.kind, seed.folder) for seed in seeds_in(tmp_path, *ignored, *used)] == [
        ("bus depot", Kind.SCENE, tmp_path / "Scenes/bus depot"),
        ("car", None, tmp_path / "car"),
        ("s00", Kind.SCENE, tmp_path / "s00.Scene"),
        ("st. bernard", None, tmp_path / "st. bernard"),
    ]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("1.jpg", "has no subfolders"),
        ("car/.DS_Store", "car is empty"),
        ("scenes/1.jpg", "one subfolder for each scene"),
        ("scenes/car.object/1.jpg", "lies among the scenes"),
        (" .scene/1.jpg", "cannot name a concept"),
    ],
)
def test_a_bad_seeds_folder_is_refused_with_the_cause(tmp_path, path, cause):
    with pytest.raises(InvalidInputError, match=cause):
        seeds_in(tmp_path, path)


def test_a_missing_seeds_folder_is_refused(tmp_path):
    with pytest.raises(InvalidInputError, match="Cannot read the seeds folder"):
        read_seed_folders(tmp_path / "absent")
