import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr, softmax
from support import SHARED, UBIQUITIN, needs, random_sequence
from transformers import AutoTokenizer, EsmModel

import foldline
from foldline.core.errors import FoldlineError
from foldline.encoders import device
from foldline.encoders.esm import gpu, panels, products
from foldline.encoders.esm.attention import attend
from foldline.encoders.esm.encoder import Encoder
from foldline.encoders.esm.products import VARIANTS
from foldline.encoders.esm.rows import add_and_normalise, quantised_gelu
from foldline.encoders.esm.source import fetch_checkpoint
from foldline.encoders.esm.tokens import CONTEXT, HEADS
from foldline.encoders.lazy import LazyEncoder
from foldline.encoders.table import ESM2
from foldline.encoders.windows import OVERLAP, blend, windows
from foldline.io.files import PACKAGE_DATA
from foldline.numeric.dots import VNNI
from foldline.numeric.processor import X86, has_feature
from foldline.train.channels import measure_channels

TINY = ESM2["tiny"]


@pytest.fixture(scope="module")
def reference():
    model = EsmModel.from_pretrained(TINY.repository, add_pooling_layer=False)
    tokens = AutoTokenizer.from_pretrained(TINY.repository)(UBIQUITIN, return_tensors="pt")
    with torch.no_grad():
        return model(**tokens).last_hidden_state[0, 1:-1].numpy()


def error(ours, reference):
    return np.linalg.norm(ours - reference) / np.linalg.norm(reference)


def runnable(name):
    unable = {"vnni": not VNNI, "8bit": X86 and not VNNI}.get(name, not X86)
    return pytest.param(
        VARIANTS[name], id=name, marks=pytest.mark.skipif(unable, reason="other CPU")
    )


@pytest.mark.parametrize("variant", [*map(runnable, VARIANTS)])
def test_the_encoder_agrees_with_transformers(reference, variant):
    (ours,) = Encoder(TINY, None, variant)([UBIQUITIN])
    assert error(ours, reference) < (0.12 if variant.name == "7bit" else 0.08)


def in_a_new_process(folder, **environment):
    script = (
        "import numpy; from foldline.encoders import table;"
        "from foldline.encoders.esm import encoder;"
        f"numpy.save('out', *encoder.Encoder(table.ESM2['tiny'])([{UBIQUITIN!r}]))"
    )
    environment |= {"NUMBA_CACHE_DIR": str(folder)}
    subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=os.environ | environment, check=True
    )
    return np.load(folder / "out.npy")


@pytest.mark.parametrize(
    ("features", "variant"),
    [("avx2 fma", "7bit"), ("avx2 avx512bw fma", "7bit"), ("avx2 avxvnni fma", "vnni")],
)
def test_other_instructions_give_the_same_bits(tmp_path, features, variant):
    if not all(map(has_feature, features.split())):
        pytest.skip("other CPU")
    listed = ",".join(f"+{name}" for name in ["ssse3", *features.split()])
    theirs = in_a_new_process(tmp_path, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=listed)
    np.testing.assert_array_equal(theirs, *Encoder(TINY, None, VARIANTS[variant])([UBIQUITIN]))


@pytest.mark.skipif(not X86, reason="other CPU")
@pytest.mark.parametrize("features", ["", "+ssse3"])
def test_the_encoder_agrees_on_old_processors(reference, tmp_path, features):
    ours = in_a_new_process(tmp_path, NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=features)
    assert error(ours, reference) < 0.12


def test_freshly_compiled_and_cached_kernels_give_the_same_bits(tmp_path):
    np.testing.assert_array_equal(in_a_new_process(tmp_path), in_a_new_process(tmp_path))


@pytest.mark.skipif(not X86, reason="other CPU")
@given(st.integers(1, 40), st.integers(1, 25), st.integers(4, 12), st.booleans())
def test_panel_products_are_exact(rows, eights, strips, extreme):
    dice = np.random.default_rng(rows)
    codes = dice.integers(255 * extreme, 256, (rows, 8 * eights), np.uint8)
    weight = dice.normal(9 * extreme, 1, (16 * strips, 8 * eights))
    matrix = np.rint(weight.T / products.best_variant().steps(weight)).astype(np.int8)
    ranges, terms = dice.random((rows, 2), np.float32), dice.random((3, len(weight)), np.float32)
    out = np.empty((rows, len(weight)), np.float32)
    panels.multiply(codes, ranges, panels.in_strips(matrix).ravel(), terms, out)
    sums = (codes.astype(int) @ matrix).astype(np.int32)
    expected = (sums * ranges[:, :1] + ranges[:, 1:] * terms[1]) * terms[0] + terms[2]
    np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-3)
    panels.restore(ranges, terms, sums.view(np.float32))
    np.testing.assert_array_equal(sums.view(np.float32), out)


@given(st.integers(0, 1000), st.sampled_from([-5, 0, 5]), st.sampled_from([1, 3, 30]))
def test_seven_bit_weights_cannot_overflow_sixteen_bits(seed, mean, freedom):
    weight = mean + np.random.default_rng(seed).standard_t(freedom, (50, 64))
    matrix = np.rint(weight / VARIANTS["7bit"].steps(weight)[:, None])
    # Bytes 0, 1, 4 and 5 of each eight share a sum, and so do the others.
    for shared in ([0, 1, 4, 5], [2, 3, 6, 7]):
        own = matrix.reshape(50, -1, 8)[..., shared]
        assert (
            255 * max(own.clip(min=0).sum(axis=2).max(), -own.clip(max=0).sum(axis=2).min()) < 2**15
        )


def attention_and_truth(projected, starts, first=0):
    width = projected.shape[1] // (3 * HEADS)
    angles = np.arange(CONTEXT + 2)[:, None] * 0.7 ** np.arange(width // 2)
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([np.dstack([cos, cos]), np.dstack([-sin, sin])], 1).astype(np.float32)
    expected = []
    for start, end in itertools.pairwise(starts):
        heads = projected[start:end].astype(float).reshape(-1, 3 * HEADS, width)
        heads[:, : 2 * HEADS].view(complex)[:] *= np.exp(1j * angles[: end - start, None])
        query, key, value = np.split(heads.swapaxes(0, 1), 3)
        expected.append(np.hstack(softmax(np.log(2) * query @ key.swapaxes(1, 2), axis=2) @ value))
    ours = attend(projected.astype(np.float32), turns, starts, first, starts[-1])
    return ours, np.vstack(expected)[first:]


@given(st.lists(st.integers(1, 150), min_size=1, max_size=4), st.sampled_from([16, 24, 32, 64]))
def test_attention_against_numpy(lengths, width):
    starts = np.cumsum([0, *lengths])
    # Scores then spread by 3 bits, as in ESM-2.
    spread = (3 / width**0.5) ** 0.5
    projected = np.random.default_rng(width).normal(0, spread, (starts[-1], 3 * HEADS * width))
    ours, expected = attention_and_truth(projected, starts, starts[-1] // 3)
    assert error(ours, expected) < 0.05
    assert np.abs(ours - expected).max() < 0.3 * spread


def test_many_faint_keys_still_count_beside_a_strong_one():
    projected = np.zeros((1024, 3, HEADS, 16))
    # For query 0, key 0 is 10 bits above the rest, which together weigh as much.
    projected[0, 1, :, 0], projected[:, 0, :, 0], projected[1:, 2] = 10, 1, 1
    ours, expected = attention_and_truth(projected.reshape(1024, -1), np.array([0, 1024]))
    assert expected[0, 0] == pytest.approx(0.5, abs=0.01)
    np.testing.assert_allclose(ours[0], expected[0], atol=0.03)


@pytest.mark.parametrize("scale", [0, 1e-20, 1e4])
def test_attention_stays_among_the_values_at_any_scale(scale):
    projected = np.random.default_rng(0).normal(size=(90, 3 * HEADS * 16))
    projected[:, : 2 * HEADS * 16] *= scale
    ours, expected = attention_and_truth(projected, np.array([0, 90]))
    assert np.abs(ours).max() < 1.001 * np.abs(projected[:, 2 * HEADS * 16 :]).max()
    assert scale > 1 or np.abs(ours - expected).max() < 0.01


def test_gelu_is_within_half_a_step():
    values = np.linspace(-9, 5, 6400, dtype=np.float32)[None]
    codes, ((step, lowest),) = quantised_gelu(values.copy())
    np.testing.assert_allclose(lowest + step * codes, values * ndtr(values), atol=step / 2 + 3e-4)


def test_normalising_against_torch():
    change, stream, norm = np.random.default_rng(0).normal(3, 2, (3, 2, 480)).astype(np.float32)
    total = change + stream
    expected = torch.nn.functional.layer_norm(torch.tensor(total), (480,), *torch.tensor(norm))
    codes, ranges = add_and_normalise(change, stream, norm)
    np.testing.assert_array_equal(stream, total)
    np.testing.assert_allclose(change, expected, atol=1e-4)
    assert (np.abs((change - ranges[:, 1:]) / ranges[:, :1] - codes) < 0.501).all()


@settings(max_examples=15)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=5), st.integers(1, 9))
def test_features_depend_on_neither_neighbours_nor_threads(lengths, threads):
    encoder, sequences = Encoder(TINY), [random_sequence(n, n) for n in lengths]
    for sequence, together in zip(sequences, encoder(sequences, threads), strict=True):
        np.testing.assert_array_equal(together, *encoder([sequence]))


@needs(SHARED)
def test_channels_are_measured_as_shipped():
    sample = [chain.sequence for chain in foldline.read_chains(SHARED / "data/train.tsv.gz")][::400]
    measured = measure_channels(fetch_checkpoint(TINY), sample)
    shipped = np.load(PACKAGE_DATA / "channels-tiny.npy").astype(np.float32)
    assert error(measured, shipped) < 0.1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_the_gpu_agrees_with_transformers(reference):
    _, ours = gpu.TorchEncoder(TINY)(["MKT", UBIQUITIN])
    assert error(ours, reference) < 0.01


@pytest.mark.parametrize(
    "fault", [torch.OutOfMemoryError, RuntimeError("MPS backend out of memory")]
)
def test_torch_packs_shrink_when_memory_runs_out(reference, fault):
    encoder = gpu.TorchEncoder(TINY, None, "cpu", torch.float32)
    forward, room = encoder.model, [200]

    def cramped(pack):
        if len(pack.tokens) > room[0]:
            raise fault
        return forward(pack)

    encoder.model = cramped
    *others, ours = encoder([*(random_sequence(n) for n in range(80, 87)), UBIQUITIN])
    assert [len(rows) for rows in others] == [*range(80, 87)]
    np.testing.assert_allclose(ours, reference, atol=1e-4)
    room[0] = 0
    with pytest.raises(FoldlineError, match="memory"):
        next(encoder(["MK", "MKT"]))


def on_torchs_processor_device(monkeypatch):
    """Returns the devices that are asked for."""
    asked, make = [], gpu.Transformer.__init__

    def init(self, checkpoint, device, dtype):
        asked.append(device)
        make(self, checkpoint, "cpu", dtype)

    monkeypatch.setattr(device, "_sees_gpu", lambda _: True)
    monkeypatch.setattr(gpu.Transformer, "__init__", init)
    return asked


@pytest.mark.parametrize(("option", "used"), [("auto", "cuda"), ("mps", "mps")])
def test_the_gpu_route(library, prediction, monkeypatch, option, used):
    asked = on_torchs_processor_device(monkeypatch)
    predictor = foldline.Predictor(model="tiny", library=library.path, device=option)
    made = list(predictor.predict_many(["MKT", UBIQUITIN, random_sequence(1030)]))
    assert asked == [predictor._runner.device] == [used]
    assert used in predictor._runner.fingerprint()
    assert [len(p.ss8) for p in made] == [3, 76, 1030]
    assert np.abs(made[1].p3 - prediction.p3).mean() < 0.01


@pytest.mark.skipif(torch.backends.mps.is_available(), reason="there is one")
def test_asking_for_a_missing_apple_gpu_names_the_remedy():
    with pytest.raises(FoldlineError, match=r"Apple silicon.*--device cpu"):
        LazyEncoder(TINY, None, "mps")


def out_of_memory(*_):
    raise torch.OutOfMemoryError


@pytest.mark.parametrize("fault", ["old torch", "no memory to load", "no memory to run", "old GPU"])
def test_an_unusable_gpu_gives_way_to_the_processor(fault, monkeypatch, caplog):
    def no_kernel(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, ...")

    on_torchs_processor_device(monkeypatch)
    if fault == "old torch":
        monkeypatch.delitem(sys.modules, gpu.__name__)
        monkeypatch.setitem(sys.modules, "torch.nn.attention.varlen", None)
    else:
        step = "__init__" if fault == "no memory to load" else "__call__"
        monkeypatch.setattr(gpu.Transformer, step, no_kernel if "GPU" in fault else out_of_memory)
    encoder = LazyEncoder(TINY, None, "auto")
    assert "Using the processor" in caplog.text
    np.testing.assert_array_equal(*encoder([UBIQUITIN]), *Encoder(TINY)([UBIQUITIN]))
    with pytest.raises(FoldlineError, match="--device cpu"):
        LazyEncoder(TINY, None, "cuda")


def test_arithmetic_is_named_alike_only_where_the_bits_are(monkeypatch):
    named = {}
    for name, variant in VARIANTS.items():
        monkeypatch.setattr(products, "best_variant", lambda variant=variant: variant)
        named[name] = LazyEncoder(TINY, None, "cpu").arithmetic
    assert named["vnni"] == named["8bit"] != named["7bit"]
    if VNNI:
        ours, runtimes = (Encoder(TINY, None, VARIANTS[name]) for name in ("vnni", "8bit"))
        np.testing.assert_array_equal(*ours([UBIQUITIN]), *runtimes([UBIQUITIN]))


@given(st.integers(1, 100_000))
def test_windows_cover_overlap_and_blend_without_a_seam(length):
    found = windows(length, CONTEXT)
    assert (found[0].start, found[-1].stop) == (0, length)
    assert all(w.stop - w.start <= CONTEXT for w in found)
    assert all(a.stop - b.start >= OVERLAP for a, b in itertools.pairwise(found))
    pieces = [np.full((w.stop - w.start, 1), i % 2, np.float32) for i, w in enumerate(found)]
    assert np.abs(np.diff(blend(pieces, length, CONTEXT)[:, 0])).max(initial=0) < 0.01
