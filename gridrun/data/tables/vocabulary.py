"""What the usual names of rows and columns mean."""

import re
from collections.abc import Callable, Iterable


def _named(*patterns: str) -> Callable[[str], bool]:
    """A test of a whole name, in any case, where `_` is any separator or none."""
    pattern = re.compile("|".join(patterns).replace("_", "[-_. ]?"), re.IGNORECASE)
    return lambda name: pattern.fullmatch(name) is not None


_BREAK = r"[\W\x5f]"  # a separator that must be there
_ID = r"(_(ids?|names?|no\.?|nr\.?|num|number|\#))?"
_LABEL = r"(class_)?labels?|class(es)?|target|y"
_PHENOTYPE = (
    r"condition|group|diagnosis|(sub|pheno|geno|cell_|tumou?r_|sample_)?type|outcome|response"
    r"|responder|status|disease(_state)?|treatment|tissue|category|cancer|relapse|stage|grade"
)
_ANIMAL = "animal|mouse|rat"
_PATIENT = (
    rf"(patient|subj(ect)?|donor|indiv(idual)?|participant|person|volunteer|case|{_ANIMAL})"
    rf"({_ID}|_(code|barcode|identifier|uuid|submitter_id))|pid|(pt|pat|usubj)_id|cases_submitter_id"
)
_BATCH = rf"(batch|plate|lane|run|site|cent(er|re)|chip|slide|flow_cell|cohort|study){_ID}"
_SAMPLE = rf"(sample|specimen|array)s?{_ID}|barcode|geo_accession"
_INDEX = r"|id|index|idx|names?|row(_names?|_id)?|unnamed: [\d.]+|level_0|\#|no\."
_COVARIATE = (
    rf"age({_BREAK}.*)?|sex|gender|bmi|replicate|time(_point)?|survival(_time)?|event|dose|weight"
    r"|(os|pfs|dfs|rfs)_(time|months|days|status|event)|days_to_.*|qc_(warning|flag|deviation.*)|sample_qc"
)
_CLINICAL = (
    rf".*{_BREAK}(age|status|stage|grade|purity|time|hours|days|weeks|months|years)"
    r"|age_at_.*|(tumou?r_)?(purity|cellularity|content|size|volume)|ploidy|height|braak"
    r"|gleason|(gleason|immune|stromal|estimate|rin)_score"
    r"|(overall|(progression|disease|relapse|recurrence)_free)_survival|follow_up(_time)?"
    r"|(?-i:RIN|RQN|pH|PMI)|rna_integrity(_number)?|(brain|tissue)_ph|post_mortem_(interval|delay)"
    r"|lib(rary)?_size|(size|norm)_factors?|(total|mapped)_(reads|counts)|n_(counts|genes)"
    r"|n(count|feature)_rna|(percent|pct)(_counts)?_(mt|mito|ribo)"
    r"|(class|label|target)_(id|num|code|encoded)"
)
_PERHAPS_CLINICAL = r"rin|ph|pmi|os|pfs|dfs|rfs"  # the fruit fly has rin and Pmi, the mouse Os
_UNIT = r"( ?[(\[].*[)\]])?"
# What HTSeq and STAR add to their counts.
_UNCOUNTED = (
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
)
_SUMMARY = "|".join([*_UNCOUNTED, r"\*|(grand_)?totals?|sum|mean|average|eweight"])
# No gene has these names, though sorting a table puts them among the genes.
NEVER_GENES = frozenset({*_UNCOUNTED, "*", "class", "Class", "label", "Label"})

is_label = _named(_LABEL)
is_phenotype = _named(_LABEL, _PHENOTYPE)
is_patient = _named(rf"(.*{_BREAK})?({_PATIENT})\]?")  # SDRF has `Characteristics[individual]`
is_batch = _named(rf"(.*{_BREAK})?({_BATCH})\]?", r".*(scan|processing|hybridi[sz]ation)_date")
is_animal = _named(rf"({_ANIMAL}){_ID}")
is_incidental = _named(_PATIENT, _BATCH, _COVARIATE)  # the label only on request
is_index = _named(_INDEX)
is_sample_id = _named(_SAMPLE)
is_id = _named(_SAMPLE, _PATIENT, "id|names?")
describes_cells = _named(r"orig_ident|n(count|feature)_rna|leiden|louvain|seurat_clusters")
is_cell_source = _named(_SAMPLE, rf"biosample{_ID}|orig_ident|ind(_cov)?")
is_summary = _named(_SUMMARY)
# Rows above or below the samples that say something of each gene.
is_footer = _named(
    _SUMMARY,
    r"((max|plate)_)?(lod|[lu]?loq|lql)|(lowest|highest)_quantifiable_level|missing_(data_)?freq.*",
    r"limit_of_.*|normali[sz]ation|assay_warning|median|st(d|d?_dev)",
)
_MEASUREMENT = rf"({_COVARIATE}|{_CLINICAL}){_UNIT}|{_SUMMARY}"
is_measurement = _named(_MEASUREMENT)
describes_samples = _named(
    _LABEL, _PHENOTYPE, _PATIENT, _BATCH, _SAMPLE, _MEASUREMENT, _PERHAPS_CLINICAL, "id"
)
# Fields that sort the samples into sets which are not patients.
is_setting = _named(
    rf"(?!study_(id|no|num))(.*{_BREAK})?({_PHENOTYPE}|{_BATCH}|{_MEASUREMENT}|hospital|clinic|institution|lab|tss|kit"
    rf"|date|day|week|month|year|visit|rep|well|position|pool|operator|cluster){_ID}\]?"
)
# Where an SDRF sheet has its labels, best first. Its `Label` is the dye.
SDRF_FIELDS = (_named(r"factor_value_\[.*"), _named(r"characteristics_\[.*"))
# The words before a number in a sample's name, and the units after one.
PATIENT_WORD = rf"patient|pat|pt|subject|subj|sub|donor|participant|individual|{_ANIMAL}"
CONDITION_WORD = (
    "day|week|wk|month|hour|time|tp|visit|cycle|dose|passage|stage|grade|batch|plate|lane|run|site"
    "|center|centre|hospital|lab|kit|chip|slide|pool|cohort|study|gse|exp|replicate|rep"
    "|group|class|cond|condition|type|cluster"
)
DOSE_UNIT = "(?:min|hrs?|h|hpi|dpi|days?|wks?|[mnuµ]m|[mnuµ]g|gy)"
is_patient_word = _named(PATIENT_WORD, "p")
is_condition = _named(rf"({CONDITION_WORD})_\d+", rf"\d+{DOSE_UNIT}", r"(19|20)\d\d_[01]\d_[0-3]\d")
is_unknown = _named(
    r"[\[(<]?(nan?|n[/.]a\.?|\#n/a|null|unk(nown)?|missing|undetermined|unspecified|no_data"
    r"|not_(available|applicable|evaluated|reported|known|specified|assessed|determined|collected"
    r"|provided|recorded|done|performed|tested|allowed_to_collect))[\])>]?",
    r"\[(discrepancy|pending)\]|'?--+|\?+|\.",
)

# How a patient's follow-up ended.
is_event = _named(
    r"dead|deceased|died|death|expired|(dead|died)_(of|with|from)_.*|dod|event|fail(ed|ure)"
    r"|relapsed?|recurr(ed|ence)|progress(ed|ion)|recurred/progressed|metastasis"
)
is_no_event = _named(
    r"(alive|living)(_with.*)?|censor(ed)?|ned|awd|lost(_to_follow_up)?|no_evidence_of_disease"
    r"|(disease|event|progression|relapse|recurrence)_free"
    r"|no[nt]?_(event|relapsed?|recurr(ed|ence)|progress(ed|ion)|metastasis|dead|deceased)"
)
is_yes = _named(r"1(\.0+)?|t|true|y|yes")
is_no = _named(r"0(\.0+)?|f|false|n|no")
may_mark_censoring = _named(r".*(?<!un)(cens|cnsr|alive|living|survived|survivor).*|.*free")
# An outcome, whichever the run predicts. BCR, DSS1, EFS, Os, OS-9 and TTR are genes.
_ENDPOINT = "os|pfs|dfs|[dl]?rfs|dss|pfi|dfi|d?mfs|bcss"
_ENDING = "survival|surv|dead|death|died|deceased|relapse|recurrence|progression|metastasis"
_OF_FOLLOW_UP = r"time|event|stat(us)?|cens\w*|days|months|years|yrs|ind|\d+_y(ea)?r?s?"
is_endpoint = _named(
    rf"(?-i:{_ENDPOINT}|{_ENDPOINT.upper()})|({_ENDPOINT}){_BREAK}[a-z]+",
    rf"({_ENDPOINT}|{_ENDING}|bcr|efs|ttp|ttr|fu|follow_up)(_({_OF_FOLLOW_UP}))+{_UNIT}",
    rf"(t|e|time|event|status){_BREAK}({_ENDPOINT}|efs)|(days|months|years|time)_to_.*",
    rf"{_ENDING}|vital_status|time|event|status|censor(ed|ing)?|response|aac|act_area|z_score",
    rf"(.*{_BREAK})?((p|ln|log\d*)?([ie]c|gi)_50|auc|viability)({_BREAK}.*)?",
)

_GENE_ID = (
    rf"\#?(gene|probe(_set)?|transcript|feature)s?{_ID}|id_ref|(gene_)?accession(_number)?"
    rf"|(ensembl|entrez)(_gene)?{_ID}|(target|tracking)_id"
)
_ABBREVIATION = r"((hgnc|hugo|mgi|ncbi|approved|official)_)?(gene_)?symbols?"
_SYMBOL = rf"{_ABBREVIATION}|(external_)?gene_(short_)?names?"
is_gene_id = _named(_GENE_ID)
is_symbol = _named(_SYMBOL)
# The columns of an annotation that name the genes, best first.
GENE_COLUMNS = (
    _named(_ABBREVIATION),
    _named(_SYMBOL, "gene_assignment|ilmn_gene|genes?|hugo|hgnc"),
    _named(rf"(ensembl_|entrez_|ncbi_)?gene{_ID}|(ensembl|entrez){_ID}"),
)
_ASSAY = (
    rf"(assay|analyte|protein|uniprot|olink|metabolite|compound|(bio)?marker){_ID}"
    r"|target_name|variable"
)
is_assay_id = _named("(assay|olink|seq)_id")
names_assays = _named(_GENE_ID, _SYMBOL, _ASSAY)
_GENE_SET = r"((sub|super)_)?pathways?|(gene|protein|compound|metabolite|lipid)_(class|family|set)"
_PROBE_CLASS = r"(code|probe)_class"
is_gene_set = _named(_GENE_SET)
is_probe_class = _named(_PROBE_CLASS)
describes_assays = _named(_GENE_ID, _SYMBOL, _ASSAY, _GENE_SET, r"panel(_version)?|block")
is_decoy_flag = _named(r"reverse|decoy|(potential_)?contaminant")
describes_genes = _named(
    _GENE_ID,
    _SYMBOL,
    _INDEX,
    r"chr|chrom(osome)?(_name)?|seq_names?|strand|(gene_|tx_)?(start|end|stop)(_position)?|width",
    r"(gene_|transcript_|exon(ic)?_|eff(ective)?_)?length|gc(_content)?|(gene_)?description",
    r"(gene_)?bio_type|gene_type|(abs_)?call(_\d+)?|.*detection(_p_val(ue)?)?(_\d+)?|gweight",
    r"base_mean|log2?_(fc|fold_change)|lfc_se|p_val(ue)?|p_adj|adj_p_val|fdr|ave_expr|stat|log_cpm",
    r"(row_)?(m/z|retention_time)|n_(proteotypic_)?sequences|genomic_coordinate",
    _PROBE_CLASS,
    r"total|sum|mean|average|(avg|min|max)_counts?|%_.*",
    r".*(std?_(err|dev)|p_val(ue)?|avg_nbeads)|annotation|score|q_value|mol\W+weight.*",
)
# What a value can be a measure of, in order of preference.
MEASURES = [
    _named(pattern)
    for pattern in (
        *("(max_)?lfq_intensity", "reporter_intensity_corrected", "avg_signal", "npx"),
        "num_reads|(expected|est|raw(_read)?|read)_counts?|unstranded",
        *("counts?", "norm(ali[sz]ed)?(_read)?_counts?", "tpm(_unstranded)?"),
        *("[fr]pkm(_uq)?(_unstranded)?|cpm|scaled_estimate", "stranded_(first|second)"),
        r"abundances?_\(?normali[sz]ed\)?",
        *("(reporter_)?intensity", "ibaq", "signal|abundances?|(pg_)?quantity"),
        "expr(s|ession)?|(quantified_)?values?|conc(entration)?|c[tq]",
    )
]
goes_with_measure = _named(
    r"(eff(ective)?_)?length|detection(_p_val(ue)?)?|[pq]_val(ue)?|coverage|iso_pct",
    r"(bead|array)_std?(err|ev)|avg_nbeads|narrays|(min|max)_signal|sequence_coverage",
    r"(razor\W+)?(unique_|ibaq_)?peptides|(ms\Wms|reporter_intensity)_count",
    r"(unique|total)_intensity|((unique|total)_)?spectral_count",
    r"pme_(tpm|fpkm)|(tpm|fpkm)_(ci|conf|coefficient)\w*|posterior\w*",
)

# Words that also end the names of samples and of genes, and so count only in a family of columns.
_IS_ERROR = _named(r"sd|sem?|std|cv|var(iance|iability)?|err(or)?|flags?|det_p|conf_(lo|hi)|cov")
_IS_VALUE = _named(r"mean|median|avg|average|ratio|area|height|beta(_value)?|log\d*|raw|norm\w*ed")


def is_statistic(word: str) -> bool:
    """Whether a word says something about a value, such as its error, and is not one itself."""
    is_fact = goes_with_measure(word) or describes_genes(word)
    return _IS_ERROR(word) or (is_fact and not may_be_measure(word))


def may_be_measure(word: str) -> bool:
    return _IS_VALUE(word) or any(test(word) for test in MEASURES)


is_number = _named(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
# Meant as a number, though it cannot be read as one.
is_nearly_number = _named(
    r"[<>+-]? ?(\d+([,.' ’]\d{3})*([.,]\d+)?([eE][-+]?\d+)? ?%?|inf(inity)?)|#[A-Z/0]+[!?]"
)

_ACCESSION = (
    r"ENS[A-Z]*[GT]\d{6,}.*|.+_at|ILMN_\d+|A_\d+_P\d+|[NX][MR]_\d+.*|FBgn\d+|AT\dG\d{5}"
    r"|cg\d{8}|Hs\.\d+"
)
has_digit = re.compile(r"\d").search
is_accession = re.compile(rf"{_ACCESSION}|\d+").fullmatch
# Control probes, spikes, reporters and genes whose names are words.
is_odd_gene = _named(
    r".+[\x5f][as]t|(affx|ercc|sirv|spike|(hsa|mmu|rno)-|let-7|mir-?\d|xx[a-z]{3}-|ll[a-z]{3}-).*",
    r"(neg(ative)?|pos(itive)?|blank|empty|control)(_(control|[a-h]))?_\d*|(one|zero)_barcode",
    r"(.*[\x5fa-z])?(?-i:RNA)(-.*)?|metazoa_srp|vault|sno.*\d.*|(rnase|telomerase|hammerhead).*",
    r".*-(alpha|beta|gamma)|clostridiales-1|e?[gyrc]fp|td_tomato|mcherry|luciferase|lacz|cre",
)
_GENE_NAME = re.compile(rf"{_ACCESSION}|(?i:gene|probe)[-_ ]?\d+")
_SAMPLE_NAME = re.compile(
    rf"GSM\d+.*|[SED]RR\d+.*|TCGA[-.].+|.+\.(bam|CEL|RCC)|(S|(?i:sample|{PATIENT_WORD}))[-_ ]?\d+"
)
_COMMON_GENES = {"ACTB", "GAPDH", "TP53", "B2M", "MYC", "EGFR", "BRCA1", "A1BG", "Actb", "Gapdh"}


def gene_likeness(names: Iterable[str]) -> int:
    """1 for names that are plainly of genes, -1 if plainly of samples, and otherwise 0."""
    names = list(names)
    spread = names[:: len(names) // 50 + 1]
    for likeness, pattern in ((1, _GENE_NAME), (-1, _SAMPLE_NAME)):
        if 2 * sum(pattern.fullmatch(name) is not None for name in spread) > len(spread):
            return likeness
    return int(len(_COMMON_GENES.intersection(names)) > 1)


_BARCODE = re.compile(
    r"TCGA[-._ ]([A-Z\d]{2})[-._ ]([A-Z\d]{4})(?:[-._ ](\d\d[A-Z]?))?(?![A-Z\d])", re.IGNORECASE
)


def barcode(name: str) -> str:
    """The TCGA barcode in a name, if any: 12 characters name a patient, 15 a sample, 16 a vial."""
    match = _BARCODE.search(name)
    return "-".join(["TCGA", *filter(None, match.groups())]).upper() if match else ""


_FILE_ENDING = re.compile(
    r"([._]?(aligned|sorted|dedup|markdup)\b.*)?\.(bam|sam|cel)(\.gz)?$"
    r"|([._](htseq|counts?|genes|results|fpkm|tpm|txt|tsv))+$"
)
_CORE = re.compile(r"x?0*(\d+)(?:\.0)?|(gsm\d+)\..*")  # a number, or a GEO sample's file
_PUNCTUATION = re.compile(r"[\W_]+")
_R_PREFIX = re.compile(r"^x(?=\d)")


def loose_id(name: str) -> str:
    """An id with its case, file path and ending, leading zeros and R's `X` prefix removed."""
    name = name.lower()
    if name.isalnum() and name[0].isalpha() and name[0] != "x":  # nothing below would change it
        return name
    name, is_file = _FILE_ENDING.subn("", name)
    name = name.replace("\\", "/").rstrip("/").rpartition("/")[2] if is_file else name
    name = _PUNCTUATION.sub(".", name)
    return core[1] or core[2] if (core := _CORE.fullmatch(name)) else _R_PREFIX.sub("", name)
