import itertools
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import UBIQUITIN, random_sequence
from transformers import AutoTokenizer, EsmModel

import foldline
from foldline import engine
from foldline.errors import FoldlineError, StoredFileError
from foldline.esm import encoder, gpu
from foldline.esm.sizes import CONTEXT, OVERLAP, SIZES, blend, tokenize, windows
from foldline.runtime import open_session

TINY = SIZES["tiny"]


@pytest.fixture(scope="module")
def reference():
    model = EsmModel.from_pretrained(TINY.repository, add_pooling_layer=False)
    tokens = AutoTokenizer.from_pretrained(TINY.repository)(UBIQUITIN, return_tensors="pt")
    with torch.no_grad():
        return model(**tokens).last_hidden_state[0, 1:-1].numpy()


@pytest.mark.parametrize("bits", [7, 8])
def test_the_graph_agrees_with_transformers(reference, bits):
    if bits > encoder.safe_weight_bits():
        pytest.skip("this processor saturates on 8-bit weights")
    session = open_session(encoder.fetch_graph(TINY, bits=bits))
    ours = session.run(None, {"tokens": tokenize(UBIQUITIN)[None]})[0][0, 1:-1]
    assert np.linalg.norm(ours - reference) / np.linalg.norm(reference) < 0.1


def test_seven_bit_products_cannot_saturate():
    weights = np.fromfile(encoder.fetch_graph(TINY, bits=7).with_suffix(".weights"), np.int8)
    assert 2 * 255 * int(np.abs(weights).max()) <= np.iinfo(np.int16).max


def test_torch_batches_shrink_when_memory_runs_out(reference, monkeypatch):
    model = gpu.TorchEncoder(TINY, None, "cpu", torch.float32)
    forward, room = model.model.forward, [2]

    def cramped(tokens, **options):
        if len(tokens) > room[0]:
            raise torch.OutOfMemoryError
        return forward(tokens, **options)

    monkeypatch.setattr(model.model, "forward", cramped)
    features = model.encode_all([UBIQUITIN, *(random_sequence(n) for n in range(80, 86))])
    np.testing.assert_allclose(features[UBIQUITIN], reference, atol=1e-4)
    room[0] = 0
    with pytest.raises(FoldlineError, match="memory"):
        model("MK")


def test_the_gpu_route_on_torchs_processor_device(library, prediction, monkeypatch):
    monkeypatch.setattr(engine, "resolve_device", lambda device: "cuda")
    monkeypatch.setattr(gpu.TorchEncoder.__init__, "__defaults__", (None, "cpu", torch.float16))
    predictor = foldline.Predictor(model="tiny", library=library.path)
    made = list(predictor.predict_many(["MKT", UBIQUITIN, random_sequence(1030)]))
    assert isinstance(predictor.engine.encoder, gpu.TorchEncoder)
    assert [len(p.ss8) for p in made] == [3, 76, 1030]
    assert np.abs(made[1].p3 - prediction.p3).mean() < 0.01


@given(st.integers(1, 100_000))
def test_windows_cover_overlap_and_blend_without_a_seam(length):
    found = windows(length)
    assert (found[0].start, found[-1].stop) == (0, length)
    assert all(w.stop - w.start <= CONTEXT for w in found)
    assert all(a.stop - b.start >= OVERLAP for a, b in itertools.pairwise(found))
    pieces = [np.full((w.stop - w.start, 1), i % 2, np.float32) for i, w in enumerate(found)]
    assert np.abs(np.diff(blend(pieces, length)[:, 0])).max(initial=0) < 0.01


def test_damaged_models_are_named_and_mended(tmp_path, monkeypatch):
    checkpoint = encoder.fetch_checkpoint(TINY)
    monkeypatch.setenv("FOLDLINE_CACHE", str(tmp_path / "cache"))
    (tmp_path / checkpoint.name).write_bytes(checkpoint.read_bytes()[:1000])
    with pytest.raises(StoredFileError, match="cut short"):
        encoder.Encoder(TINY, tmp_path)
    shutil.copy(checkpoint, tmp_path)
    encoder.fetch_graph(TINY, tmp_path).with_suffix(".weights").write_bytes(b"half")
    with pytest.raises(StoredFileError, match="foldline model fetch tiny"):
        encoder.Encoder(TINY)
    foldline.fetch_model("tiny", checkpoint=tmp_path)
    assert encoder.Encoder(TINY)("MKT").shape == (3, TINY.width)
