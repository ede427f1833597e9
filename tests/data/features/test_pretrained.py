"""Tiny encoders with random weights, saved in the real formats, so that nothing is downloaded."""

import sys

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from anyof import Tagger, load
from anyof.data.features import Featurizer, pretrained
from anyof.data.features.cache import cached_vectors
from anyof.errors import AnyofWarning, InputError, MissingExtraError

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
Y = np.eye(2)[[0, 1] * 3]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=["dinov2", "resnet"])
def image_encoder(request, tmp_path):
    folder = tmp_path / "encoder"
    configs = {
        "dinov2": transformers.Dinov2Config(image_size=28, **SMALL),
        "resnet": transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1]),
    }
    transformers.AutoModel.from_config(configs[request.param]).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": 28}, "crop_size": 28}'
    )
    return str(folder)


def test_images_are_tagged_and_the_encoder_is_saved_by_name(image_encoder, tmp_path, write):
    paths = [tmp_path / f"{number}.png" for number in range(6)]
    for number, path in enumerate(paths):
        Image.new("RGBA", (40 + number, 30), (number, 0, 255) if number % 2 else (255, number, 0)).save(path)
    Tagger(features=image_encoder, random_state=0).fit(paths, Y).save(tmp_path / "tagger")
    tagger = load(tmp_path / "tagger")
    assert_array_equal(tagger.predict(paths), Y)
    with pytest.raises(InputError, match=r"broken\.png: it is not in a known image format"):
        tagger.predict([write("broken.png", "text")])


def test_texts_get_the_encoders_own_vectors(tmp_path):
    from sentence_transformers import SentenceTransformer

    folder, words = str(tmp_path / "encoder"), ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "blue"]
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    transformers.BertModel(transformers.BertConfig(vocab_size=7, **SMALL)).save_pretrained(folder)
    texts = ["red red blue", "blue", "red", "blue"]
    expected = SentenceTransformer(folder).encode(texts, normalize_embeddings=True)
    assert_allclose(Featurizer.fit_transform(texts, folder, ["a"], "cpu")[1], expected, atol=1e-5)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(MissingExtraError, match=r"\.\[text\]"):
        pretrained._text_model("some/model", "cpu")


def test_each_content_is_encoded_once_for_each_encoder(tmp_path):
    encoded = []

    def vectors(encoder, contents):
        def encode(positions):
            encoded.extend(contents[at] for at in positions)
            return np.array([[len(contents[at])] for at in positions], np.float32)

        return cached_vectors(encoder, contents, encode).ravel().tolist()

    assert vectors("one", [b"bb", b"a", b"bb"]) == [2, 1, 2]
    assert vectors("one", [b"ccc", b"a"]) == [3, 1]
    assert vectors("two", [b"a"]) == [1]
    assert encoded == [b"a", b"bb", b"ccc", b"a"]
    (tmp_path / "cache" / "embeddings.sqlite").write_text("not a database, but long enough to be looked at")
    with pytest.warns(AnyofWarning, match="not cached"):
        assert vectors("one", [b"a"]) == [1]
