import pytest

from cypherguard.tools import CrossEncoder
from tests.tools.cross_encoder import MODEL, model_folder
from tests.tools.ranking import compare

BERLIN = "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers."


@pytest.fixture(scope="module")
def encoder():
    return CrossEncoder(model_folder())


def test_it_gives_the_scores_on_the_models_card(encoder):
    scores = encoder("How many people live in Berlin?", [BERLIN, "Berlin is well known for its museums."])
    assert scores == pytest.approx([8.607138, -4.320078], abs=1e-3)


def test_any_text_gets_a_score(encoder):
    assert encoder("Berlin", []) == []
    assert len(set(encoder("How many people live in Berlin?", ["", "[SEP] 柏林", BERLIN * 100]))) == 3


def test_a_name_is_fetched_from_the_hub(monkeypatch):
    folder, asked = model_folder(), []

    def download(repository, name, revision):
        asked.append((repository, name, revision))
        return str(folder / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert CrossEncoder(revision="abc")("Berlin's population", [BERLIN])[0] > 0
    assert asked == [(MODEL, "onnx/model.onnx", "abc"), (MODEL, "tokenizer.json", "abc")]


def test_a_missing_model_is_named(tmp_path):
    model_folder()
    with pytest.raises(OSError, match=r"has no onnx/model\.onnx"):
        CrossEncoder(tmp_path)
    with pytest.raises(OSError, match="is not a folder"):
        CrossEncoder(str(tmp_path / "absent"))


def test_it_ranks_better_than_full_text_alone(neo4j_latest):
    measured = compare(neo4j_latest)
    print(measured)
    assert measured["reranked"][0] > measured["full text"][0] and measured["reranked"][1] > measured["full text"][1]
