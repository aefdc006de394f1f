"""The values that options take. It imports nothing, so that ``--help`` is instant."""

METHODS = ("fused", "hybrid", "templates", "esm", "dnss")
MODELS = ("tiny", "small", "medium", "large")
DEVICES = ("auto", "cpu", "cuda")
UNDATED = ("include", "exclude")
FORMATS = (
    *("tsv", "fasta", "jsonl", "ss2", "horiz", "a3m"),
    *("netsurfp", "jalview", "gff3", "html", "svg", "png"),
)
