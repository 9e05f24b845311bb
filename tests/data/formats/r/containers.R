# Writes the files beside it with the real packages, and prints what test_rdata.py expects.
suppressMessages({library(Biobase); library(SummarizedExperiment); library(edgeR); library(DESeq2); library(Matrix)})
genes <- c("TP53", "HLA-A", "007", "MYC", "ACTB")
counts <- matrix((1:30 * 7L) %% 31L, 5, dimnames = list(Tags = genes, Samples = paste0("s", 1:6)))
about <- data.frame(
  response = factor(c("yes", "no", "yes", "no", "sévère", NA), c("yes", "unused", "no", "sévère")),
  smoker = c(TRUE, FALSE, NA, TRUE, TRUE, FALSE), age = c(50L, NA, 61L, 47L, 70L, 55L),
  seen = as.Date("2020-02-27") + 0:5, row.names = colnames(counts)
)
symbols <- data.frame(symbol = paste0("g", 1:5), row.names = genes)
gappy <- counts
gappy[2, 3] <- NA

saveRDS(gappy, "matrix.rds")
saveRDS(t(counts), "turned.rds", version = 2, compress = FALSE)
saveRDS(about, "sheet.rds")
saveRDS(data.frame(t(gappy), about[1], check.names = FALSE), "frame.rds", compress = "xz")
saveRDS(tibble::as_tibble(counts, rownames = "gene"), "tibble.rds")
saveRDS(ExpressionSet(gappy, AnnotatedDataFrame(about), AnnotatedDataFrame(symbols)), "eset.rds")
experiment <- SummarizedExperiment(list(counts = gappy, half = counts / 2), colData = about, rowData = symbols)
experiment$runs <- Rle(c("a", "b"), c(2, 4))
experiment$treatments <- as.list(1:6)
saveRDS(experiment, "experiment.rds")
ranges <- GRanges("chr1", IRanges(1:5, width = 9, names = genes), symbol = symbols$symbol)
ranged <- SummarizedExperiment(unname(counts), rowRanges = ranges, colData = about)
saveRDS(ranged, "ranged.rds")
saveRDS(DESeqDataSetFromMatrix(counts, about, ~1), "deseq.rds")
saveRDS(DGEList(counts, samples = about, genes = symbols), "dgelist.rds")
saveRDS(SummarizedExperiment(list(counts = as(counts, "CsparseMatrix")), colData = about), "sparse.rds")
saveRDS(list(abundance = counts / 2, counts = counts, length = counts + 900), "tximport.rds")
shuffled <- about[6:1, 1, drop = FALSE]
helper <- function(x) x + 1
save(counts, shuffled, helper, file = "workspace.RData")
train <- counts
test <- counts + 1L
response <- about$response
save(train, test, response, file = "two.rda")
print(gappy)
print(about)
