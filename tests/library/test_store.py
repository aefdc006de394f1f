import dataclasses
import gzip
import subprocess
from datetime import date
from pathlib import Path

import gemmi
import pytest
from support import FORMATS, ROOT, UBIQUITIN, needs, random_chains, run

import foldline
from foldline.core.errors import InputError, StoredFileError
from foldline.core.protein import Chain, entry_of
from foldline.core.states import reduce_states
from foldline.io.models import Model
from foldline.io.read.table import write_chain_table
from foldline.library.store import Visibility, write_library

STRUCTURES = Path("/usr/share/doc/python-biopython-doc/Tests/PDB")
FIXTURES = ROOT / "tests" / "data"


def test_version_1_files_open_whole():
    library = foldline.Library(FIXTURES / "version1.fllib")
    assert list(library.chains()) == [
        Chain(
            "1aaa_A",
            UBIQUITIN[:30],
            "CEEEEEETTSCEEEEECCTTSBHHHHHHHC",
            "0" + "1" * 29,
            date(1999, 2, 3),
        ),
        Chain("lab_B", UBIQUITIN[30:], "C" * 40 + "GGG???"),
    ]
    match, _ = foldline.predict(UBIQUITIN, model="tiny", library=library.path).templates
    assert (match.id, match.start, match.end) == ("lab_B", 31, 76)
    model = Model(FIXTURES / "version1.flmodel", "dnss")
    assert model.facts["inputs"]["first_window"] == 3
    protein = foldline.Protein("q", UBIQUITIN[:12], alignment=(("q", UBIQUITIN[:12]),))
    made = foldline.predict(protein, method="dnss", weights=FIXTURES / "version1.flmodel")
    assert made.p3[0].tolist() == pytest.approx([0.436, 0.186, 0.379], abs=1e-3)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda b: b[:-100], "cut short"),
        (lambda b: b[:12], "cut short"),
        (lambda b: b"", "not a foldline"),
        (lambda b: b[:8] + b"\3" + b[9:], "newer"),
        (lambda b: b[:40] + b"!" + b[41:], "damaged"),
        (lambda b: b[:3000] + b"\xff" + b[3001:], "damaged"),
    ],
)
def test_damaged_files_are_refused(library, file, damage, message):
    with pytest.raises(StoredFileError, match=message):
        foldline.Library(file(damage(library.path.read_bytes())))


@pytest.mark.parametrize(
    "name", ["1fdh_A", "1fdh-A", "1FDHA", "1fdh-B.2", "pdb_00001fdh_AA", "d1fdha_", "1FDH"]
)
def test_every_spelling_of_an_id_names_its_entry(name):
    assert entry_of(name) == "1fdh"


def test_build_merges_sources_and_counts_bad_files(tmp_path, file, library):
    chains = random_chains(3, seed=9)
    write_chain_table(chains, tmp_path / "lab.tsv.gz")
    file("ATOM      1 nonsense 1.0", "bad.pdb")
    done = run("library", "build", tmp_path, library.path, library.path, "-o", tmp_path / "out")
    assert done.returncode == 0
    assert "bad.pdb" in done.stderr
    assert "1 of 4 files" in done.stderr
    assert set(foldline.Library(tmp_path / "out").chains()) == {*chains, *library.chains()}
    assert "format version  2" in run("library", "info", tmp_path / "out").stdout
    assert (
        "also an input" in run("library", "build", tmp_path / "out", "-o", tmp_path / "out").stderr
    )


def test_cutoffs_and_undated_chains(tmp_path, caplog):
    dated, other = random_chains(2)
    library = write_library([dated, dataclasses.replace(other, released=None)], tmp_path / "l", [])
    assert library.select(Visibility(dated.released)).chains.tolist() == [False, False]
    assert library.select(Visibility(date(2000, 6, 2))).chains.tolist() == [True, False]
    assert library.select(Visibility(not_sequence=other.sequence)).chains.tolist() == [True, False]
    options = {"method": "templates", "library": library.path, "before": "2010-01-01"}
    assert not foldline.predict(other.sequence, **options).templates
    assert "1 undated chains" in caplog.text
    assert foldline.predict(other.sequence, undated="include", **options).templates
    write_library([dataclasses.replace(other, released=None)], library.path, [])
    with pytest.raises(InputError, match="--undated"):
        foldline.Predictor(**options)


@needs("mkdssp", STRUCTURES)
def test_labels_agree_with_mkdssp(tmp_path):
    same = total = 0
    for name in ("1A7G", "1A8O", "1LCD", "2BEG", "2XHE", "4CUP", "4ZHL"):
        (path,) = STRUCTURES.glob(f"{name}.cif*")
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        (tmp_path / "x.cif").write_bytes(text)
        subprocess.run(
            ["mkdssp", "--output-format", "dssp", "x.cif", "x.dssp"], cwd=tmp_path, check=True
        )
        ours = {chain.id[-1]: chain for chain in foldline.read_chains(path)}
        for truth in foldline.read_chains(tmp_path / "x.dssp"):
            chain = ours[truth.id[-1]]
            states, true = (reduce_states(c.observed.replace("?", "")) for c in (chain, truth))
            same += sum(a == b for a, b in zip(states, true, strict=True))
            total += len(states)
    assert total > 1000
    assert same / total >= 0.99


@needs(FORMATS)
def test_real_structures_and_label_files():
    (cif,) = foldline.read_chains(FORMATS / "mmcif_wwpdb_1cbs.cif.gz")
    (dssp,) = foldline.read_chains(FORMATS / "dssp_mkdssp4_1cbs.dssp")
    assert (cif.id, cif.released, cif.sequence) == ("1cbs_A", date(1995, 1, 26), dssp.sequence)
    assert foldline.q3(dssp.states, cif.states) == 1
    (selenium,) = foldline.read_chains(FORMATS / "pdb_wwpdb_1a8o.pdb")
    assert selenium.sequence.startswith("MDIRQGPKEP")
    assert len(list(foldline.read_chains(FORMATS / "dssp_classic_2beg.dssp"))) == 5
    plain, masked = (
        list(foldline.read_chains(FORMATS / f"{n}_rcsb_head.txt")) for n in ("ss", "ssdis")
    )
    assert [c.states for c in plain] == [c.states for c in masked]
    assert (plain[0].id, plain[0].states[:6], plain[0].resolved) == ("101m_A", "CCCCHH", "")
    assert any("0" in chain.resolved for chain in masked)


@needs(FORMATS)
def test_gaps_backbones_extended_ids_and_plddt(tmp_path):
    source = FORMATS / "mmcif_wwpdb_1cbs.cif.gz"
    (whole,) = foldline.read_chains(source)
    structure = gemmi.read_structure(str(source))
    del structure[0]["A"][28:31]
    structure[0]["A"][0].remove_atom("O", "*")
    structure.name = "pdb_00011cbs"
    structure.make_mmcif_document().write_file(str(tmp_path / "gap.cif"))
    (chain,) = foldline.read_chains(tmp_path / "gap.cif")
    assert (chain.id, chain.sequence) == ("pdb_00011cbs_A", whole.sequence)
    assert (chain.resolved[27:32], chain.states[0]) == ("10001", "?")

    structure = gemmi.read_structure(str(source))
    for index, residue in enumerate(structure[0]["A"]):
        for atom in residue:
            atom.b_iso = 40 if index < 20 else 90
    atoms = [line for line in structure.make_pdb_string().splitlines() if line.startswith("ATOM")]
    (tmp_path / "model.pdb").write_text("\n".join(atoms))
    (chain,) = foldline.read_chains(tmp_path / "model.pdb")
    assert (chain.id, chain.states) == ("model_A", "?" * 20 + whole.states[20:])

    (tmp_path / "trace.pdb").write_text("\n".join(line for line in atoms if " CA " in line))
    assert next(foldline.read(tmp_path / "trace.pdb")).sequence == whole.sequence
    with pytest.raises(InputError, match="backbone"):
        list(foldline.read_chains(tmp_path / "trace.pdb"))
