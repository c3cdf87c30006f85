"""The files of a run folder."""

from kgweld.run.folder.drafts import CACHE as CACHE
from kgweld.run.folder.drafts import WORKSHOP as WORKSHOP
from kgweld.run.folder.drafts import Layout

GRAPH = "graph.nt"
ENTITIES = "entities.csv"
CLUSTERS = "clusters.csv"
FACTS = "facts.parquet"
CONFLICTS = "conflicts.csv"
MAPPINGS = "schema.sssom.tsv"
REPORT = "report.html"
PAIRS = "pairs.parquet"
EVIDENCE = "evidence.parquet"
REVIEW = "review.parquet"
SKIPPED = "skipped-rows.csv"
CONTRADICTIONS = "contradictions.csv"
INFERRED = "inferred.nt"
INFERRED_SOURCES = "inferred.csv"
EXTRACTED = "extracted.nt"
EXTRACTED_FACTS = "extracted.parquet"
MENTIONS = "mentions.parquet"
REDIRECTS = "redirects.csv"
CHANGES = "changes.csv"
# What an update starts from.
STATE = "state.zip"
CONFIG = "kgweld.toml"
# Takes the place of CONFIG when that is the very file that the run was given.
INFERRED_CONFIG = "kgweld.inferred.toml"
MANIFEST = "run.json"
# The user's log, which no run moves or replaces.
DECISIONS = "decisions.jsonl"
OUTPUTS = (
    *(GRAPH, ENTITIES, CLUSTERS, FACTS, CONFLICTS, MAPPINGS, REPORT, PAIRS, EVIDENCE, REVIEW, SKIPPED),
    *(CONTRADICTIONS, INFERRED, INFERRED_SOURCES, EXTRACTED, EXTRACTED_FACTS, MENTIONS),
    *(REDIRECTS, CHANGES, STATE, CONFIG, INFERRED_CONFIG),
)

# A dry run leaves only settings behind, and a log may be copied in before the first run.
_RUN = Layout("run", "fuse", "kgweld-run", 1, MANIFEST, OUTPUTS, tolerated=("kgweld*.toml", DECISIONS))
read_manifest, open_run, check_folder = _RUN.read_manifest, _RUN.open, _RUN.check
holding, drafting = _RUN.holding, _RUN.drafting
