import compileall

from benchmarks import parts, peers, reading, release, runs
from experiments.pages import ROOT, run_sections

SECTIONS = (release.release, peers.peers, peers.avx2)
SECTIONS += (runs.workloads, runs.proteome, runs.scaling, runs.lock)
SECTIONS += (parts.relatives, parts.search, parts.libraries, parts.files, reading.reading)

compileall.compile_dir(ROOT / "src", quiet=1)  # as pip does when it installs
run_sections("speed.md", {section.__name__: section for section in SECTIONS})
